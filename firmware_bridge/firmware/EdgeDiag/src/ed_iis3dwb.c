/* STMicroelectronics IIS3DWB, on SPI. */
#include "ed_sensor.h"

enum { FIFO_CTRL3 = 0x09, FIFO_CTRL4 = 0x0A, WHO_AM_I = 0x0F, CTRL1_XL = 0x10, CTRL3_C = 0x12, CTRL4_C = 0x13 };
enum { FIFO_STATUS1 = 0x3A, FREQ_FINE = 0x63, FIFO_DATA_OUT_TAG = 0x78 };
enum { RESET = 0x01, BLOCK_UPDATE_AND_INCREMENT = 0x44, NO_I2C = 0x04, ON_AT_16_G = 0xA4 };
enum { FULL_RATE = 0x0A, STREAM = 0x06, OVERRUN_NOW_OR_SINCE = 0x48, ACCELERATION_TAG = 2 };
enum { FIFO_WORDS = 512, WORD_BYTES = 7, BURST_WORDS = 64 };

static bool start(const ed_board *board, ed_format *format)
{
    ed_set(board, CTRL3_C, RESET);
    board->wait_us(10000);
    if ((ed_get(board, CTRL3_C) & RESET) || !ed_set(board, CTRL3_C, BLOCK_UPDATE_AND_INCREMENT) ||
        !ed_set(board, CTRL4_C, NO_I2C) || !ed_set(board, CTRL1_XL, ON_AT_16_G))
        return false;
    board->wait_us(15000); /* so that its settling stays out of the FIFO */
    /* Each part knows how far its own clock is off, in steps of 0.15 %. */
    format->rate_hz = 26667.0f * (1 + 0.0015f * (int8_t)ed_get(board, FREQ_FINE));
    format->unit = ED_UNIT_G;
    format->scale = 0.000488f;
    format->full_scale = 32767 * format->scale;
    return ed_set(board, FIFO_CTRL3, FULL_RATE) && ed_set(board, FIFO_CTRL4, STREAM);
}

static int drain(const ed_board *board, ed_stream *stream)
{
    uint8_t status[3] = {ED_READ | FIFO_STATUS1};
    board->transfer(status, sizeof status);
    const int waiting = status[1] | (status[2] & 3) << 8;
    if (waiting > FIFO_WORDS)
        return -1;
    const int words = waiting < BURST_WORDS ? waiting : BURST_WORDS;
    if (!words)
        return 0;
    /* The address returns to the tag after each word, so one burst reads many. */
    uint8_t bytes[1 + BURST_WORDS * WORD_BYTES] = {ED_READ | FIFO_DATA_OUT_TAG};
    board->transfer(bytes, 1 + (size_t)words * WORD_BYTES);
    /* A FIFO this full may overflow before its first word is read. */
    if ((status[2] & OVERRUN_NOW_OR_SINCE) || waiting >= FIFO_WORDS - 2)
        ed_overrun(stream);
    for (const uint8_t *word = bytes + 1; word < bytes + 1 + words * WORD_BYTES; word += WORD_BYTES) {
        if (word[0] >> 3 != ACCELERATION_TAG)
            return -1;
        int16_t values[4] = {0};
        ed_unpack(values, word + 1);
        ed_add(stream, values);
    }
    return words;
}

const ed_driver ed_iis3dwb = {"IIS3DWB", 8000000, WHO_AM_I, 0x7B, start, drain};
