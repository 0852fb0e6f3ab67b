#include "fake_sensor.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TROUBLE_AT_S 0.5
#define FREQ_FINE (-8)

static bool adxl;
static const char *trouble;
static uint8_t registers[128];
static int16_t fifo[512][3];
static int first, count, position, wrong_ids, pops;
static uint8_t address;
static bool reading, incrementing, pop_due, overrun, browned_out;
static double clock_s, next_sample_s, popped_s = -1;

static bool is(const char *name) { return !strcmp(trouble, name); }

static void violation(const char *what)
{
    fprintf(stderr, "the driver %s\n", what);
    exit(1);
}

static void reset(void)
{
    memset(registers, 0, sizeof registers);
    count = 0;
    if (adxl) {
        registers[0x00] = 0xE5;
        registers[0x2C] = 0x0A;
    } else {
        registers[0x0F] = 0x7B;
        registers[0x12] = 0x04;
        registers[0x63] = (uint8_t)FREQ_FINE;
    }
}

static bool streaming(void)
{
    if (adxl)
        return (registers[0x2D] & 0x08) && registers[0x38] >> 6 == 2;
    return registers[0x10] >> 5 == 5 && registers[0x09] == 0x0A && (registers[0x0A] & 7) == 6;
}

static double rate_hz(void)
{
    return adxl ? 3200.0 / (1 << (15 - (registers[0x2C] & 15))) : 26667 * (1 + 0.0015 * FREQ_FINE);
}

static int16_t digitise(double g, int axis)
{
    static const double iis_g_per_count[] = {0.000061, 0.000488, 0.000122, 0.000244};
    if (!adxl)
        return (int16_t)fmax(-32768, fmin(32767, rint(g / iis_g_per_count[registers[0x10] >> 2 & 3])));
    const int range = registers[0x31] & 3, bits = registers[0x31] & 8 ? 10 + range : 10;
    const double gain = axis < 2 ? 265.0 / 256 : 1; /* at 3.3 V */
    const double limit = 1 << (bits - 1), counts = rint(g * gain * limit / (2 << range));
    return (int16_t)((int)fmax(-limit, fmin(limit - 1, counts)) & ~1);
}

static void measure(void)
{
    float g[3];
    if (fread(g, sizeof g, 1, stdin) != 1)
        exit(0);
    if (count == (adxl ? 32 : 512)) {
        first = (first + 1) % 512;
        count--;
        overrun = true;
    }
    for (int axis = 0; axis < 3; axis++)
        fifo[(first + count) % 512][axis] = digitise(g[axis], axis);
    count++;
}

static void pop(void)
{
    if (!count)
        violation("read an empty FIFO");
    first = (first + 1) % 512;
    count--;
    pops++;
}

static uint8_t sample_byte(int index) { return (uint8_t)((uint16_t)fifo[first][index / 2] >> index % 2 * 8); }

static uint8_t read_register(void)
{
    if (address == (adxl ? 0x00 : 0x0F) && wrong_ids-- > 0)
        return 0x72;
    if (adxl && address >= 0x32 && address <= 0x37) {
        pop_due = true;
        return sample_byte(address - 0x32);
    }
    if (address == (adxl ? 0x39 : 0x3A))
        return (uint8_t)count;
    if (!adxl && address == 0x3B) {
        const uint8_t status = (uint8_t)(count >> 8 | (overrun ? 0x08 : 0));
        overrun = false;
        return status;
    }
    if (!adxl && address >= 0x78) {
        const uint8_t byte = address == 0x78 ? 2 << 3 : sample_byte(address - 0x79);
        if (address == 0x7E)
            pop();
        return byte;
    }
    return registers[address];
}

void fake_init(const char *chip, const char *kind)
{
    adxl = !strcmp(chip, "adxl345");
    trouble = kind;
    wrong_ids = is("slow-id") ? 3 : 0;
    reset();
}

void fake_select(double now_s)
{
    if (adxl && now_s - popped_s < 5e-6)
        violation("left less than 5 us after reading the FIFO");
    if ((is("absent") || is("grounded")) && now_s > 2)
        exit(0);
    if (is("brownout") && now_s > TROUBLE_AT_S && !browned_out) {
        browned_out = true;
        reset();
    }
    if (!streaming()) {
        count = 0;
        next_sample_s = now_s;
    }
    for (; next_sample_s < now_s; next_sample_s += 1 / rate_hz())
        measure();
    clock_s = now_s;
    position = 0;
}

/* Bits that noise on the wires flips in an ADXL345's answers: a check byte, a high byte, and a status. */
static uint8_t flipped(void)
{
    static bool status_hit;
    if (!is("noisy"))
        return 0;
    if (address == 0x38 && !pop_due && pops > 1500 && !status_hit)
        return status_hit = true;
    return (address == 0x38 && pop_due && pops == 500) || (address == 0x35 && pops == 1000) ? 0x40 : 0;
}

uint8_t fake_exchange(uint8_t byte)
{
    if (is("absent") || (is("loose") && clock_s > TROUBLE_AT_S && clock_s < TROUBLE_AT_S + 0.2))
        return 0xFF;
    if (is("grounded"))
        return 0;
    if (!position++) {
        reading = byte & 0x80;
        incrementing = adxl ? byte & 0x40 : registers[0x12] & 0x04;
        address = byte & (adxl ? 0x3F : 0x7F);
        return 0xFF;
    }
    uint8_t answer = 0xFF;
    if (reading)
        answer = read_register() ^ flipped();
    else if (!adxl && address == 0x12 && byte & 1)
        reset();
    else
        registers[address] = byte;
    if (incrementing)
        address = !adxl && address == 0x7E ? 0x78 : (address + 1) & 0x7F;
    return answer;
}

void fake_deselect(double now_s)
{
    if (pop_due) {
        pop();
        popped_s = now_s;
    }
    pop_due = false;
}
