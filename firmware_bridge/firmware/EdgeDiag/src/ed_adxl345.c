/* Analog Devices ADXL345, on SPI: I2C is too slow for 3200 Hz. */
#include "ed_sensor.h"

enum { DEVID = 0x00, BW_RATE = 0x2C, POWER_CTL = 0x2D, DATA_FORMAT = 0x31, DATAX0 = 0x32, FIFO_CTL = 0x38 };
enum { BURST = 0x40, RATE_3200_HZ = 0x0F, MEASURE = 0x08, FULL_RESOLUTION_16_G = 0x0B, STREAM = 0x90 };
enum { FIFO_ENTRIES = 32, FIFO_POP_US = 5 };

/* At 3.3 V, X and Y give 265 counts per g and Z gives 256. A frame has one scale, so all are sent in finer
 * steps. 2048 / 265 is made of shifts, within 0.1 %: an Uno has no time to multiply. */
#define STEPS_PER_G 2048
#define Z_STEPS(counts) ((counts) * 8)
#define XY_STEPS(counts) (Z_STEPS(counts) - ((counts) >> 2) - ((counts) >> 6))
#define MOST_STEPS XY_STEPS(4094) /* 13 bits, of which the lowest is always 0 at this rate */

static bool start(const ed_board *board, ed_format *format)
{
    format->rate_hz = 3200;
    format->unit = ED_UNIT_G;
    format->scale = 1.0f / STEPS_PER_G;
    format->full_scale = (float)MOST_STEPS / STEPS_PER_G;
    if (!(ed_set(board, POWER_CTL, 0) && ed_set(board, DATA_FORMAT, FULL_RESOLUTION_16_G) &&
          ed_set(board, FIFO_CTL, 0) && ed_set(board, BW_RATE, RATE_3200_HZ) && ed_set(board, POWER_CTL, MEASURE)))
        return false;
    board->wait_us(10000); /* so that its settling stays out of the FIFO */
    return ed_set(board, FIFO_CTL, STREAM);
}

/* False if the wires damaged the burst. It runs on into FIFO_CTL, whose value is known, and the top three
 * bits of each reading repeat its sign. */
static bool convert(int16_t *values, const uint8_t *burst)
{
    if (burst[7] != STREAM || ((burst[2] + 0x10) | (burst[4] + 0x10) | (burst[6] + 0x10)) & 0xE0)
        return false;
    ed_unpack(values, burst + 1);
    values[0] = XY_STEPS(values[0]);
    values[1] = XY_STEPS(values[1]);
    /* All axes clip at the one declared level. */
    const int16_t z = Z_STEPS(values[2]);
    values[2] = z > MOST_STEPS ? MOST_STEPS : z < -MOST_STEPS ? -MOST_STEPS : z;
    return true;
}

static int drain(const ed_board *board, ed_stream *stream)
{
    uint8_t status[3] = {ED_READ | BURST | FIFO_CTL};
    board->transfer(status, sizeof status);
    const int entries = status[2] & 0x3F;
    /* One wrong answer is noise. If they last, no samples come, and the sensor is started again. */
    if (status[1] != STREAM || entries > FIFO_ENTRIES + 1)
        return 0;
    /* A FIFO this full may overflow before its first entry is read. */
    if (entries >= FIFO_ENTRIES - 1)
        ed_overrun(stream);
    /* All are read before any is sent, which can take long enough for an overflow in between. */
    uint8_t bytes[FIFO_ENTRIES + 1][8];
    for (int i = 0; i < entries; i++) {
        bytes[i][0] = ED_READ | BURST | DATAX0;
        board->transfer(bytes[i], sizeof bytes[i]);
        board->wait_us(FIFO_POP_US);
    }
    int good = 0;
    for (int i = 0; i < entries; i++) {
        int16_t values[4];
        if (convert(values, bytes[i])) {
            ed_add(stream, values);
            good++;
        } else {
            ed_skip(stream);
        }
    }
    return good;
}

const ed_driver ed_adxl345 = {"ADXL345", 4000000, DEVID, 0xE5, start, drain};
