#include "ed_sensor.h"

#include <string.h>

enum { ID_ATTEMPTS = 10, STALL_MS = 100, RETRY_MS = 500 };

static const char WIRING[] = ": check its wiring and power";

uint8_t ed_get(const ed_board *board, uint8_t address)
{
    uint8_t bytes[2] = {(uint8_t)(ED_READ | address), 0};
    board->transfer(bytes, sizeof bytes);
    return bytes[1];
}

bool ed_set(const ed_board *board, uint8_t address, uint8_t value)
{
    uint8_t bytes[2] = {address, value};
    board->transfer(bytes, sizeof bytes);
    return ed_get(board, address) == value;
}

void ed_unpack(int16_t *values, const uint8_t *xyz)
{
    for (uint8_t axis = 0; axis < 3; axis++, xyz += 2)
        values[axis] = (int16_t)(xyz[0] | (uint16_t)xyz[1] << 8);
}

static void fail(ed_sensor *sensor, const char *what, const char *advice)
{
    char text[96];
    strcat(strcat(strcpy(text, sensor->driver->name), what), advice);
    ed_error(sensor->board->write, text);
    sensor->running = false;
    for (int ms = 0; ms < RETRY_MS; ms++)
        sensor->board->wait_us(1000);
}

static void start(ed_sensor *sensor)
{
    const ed_board *board = sensor->board;
    const ed_driver *driver = sensor->driver;
    /* The first read after power-up can be wrong. */
    uint8_t id = ed_get(board, driver->id_register);
    for (int attempt = 1; id != driver->id && attempt < ID_ATTEMPTS; attempt++) {
        board->wait_us(5000);
        id = ed_get(board, driver->id_register);
    }
    ed_format format = {.columns = sensor->axes};
    if (id != driver->id) {
        char what[] = " not found, its ID reads 0x??";
        what[sizeof what - 3] = "0123456789ABCDEF"[id >> 4];
        what[sizeof what - 2] = "0123456789ABCDEF"[id & 15];
        /* Some boards are wired for I2C alone. */
        fail(sensor, what, id ? WIRING : ": check wiring, and that SDO is not grounded");
    } else if (!driver->start(board, &format)) {
        fail(sensor, " does not take its settings", WIRING);
    } else {
        ed_begin(&sensor->stream, board->write, &format);
        sensor->running = true;
        sensor->last_sample_ms = board->now_ms();
    }
}

void ed_poll(ed_sensor *sensor)
{
    if (!sensor->running) {
        start(sensor);
        return;
    }
    const int samples = sensor->driver->drain(sensor->board, &sensor->stream);
    const uint32_t now_ms = sensor->board->now_ms();
    if (samples > 0)
        sensor->last_sample_ms = now_ms;
    else if (samples < 0 || now_ms - sensor->last_sample_ms > STALL_MS)
        fail(sensor, " stopped answering", WIRING);
}
