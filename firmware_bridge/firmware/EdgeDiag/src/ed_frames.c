#include "ed_frames.h"

#include <string.h>

enum { VERSION = 1, DESCRIPTOR = 1, SAMPLES = 2, ERROR_TEXT = 3, OVERRUN = 1 };
enum { DESCRIPTOR_BYTES = 21, ERROR_BYTES = 80, COBS_RUN = 254 };

/* CRC-32 as in zlib, four bits at a time: the table for eight would take half an Uno's memory. */
static uint32_t crc32(const uint8_t *bytes, size_t count)
{
    static const uint32_t table[16] = {
        0x00000000, 0x1DB71064, 0x3B6E20C8, 0x26D930AC, 0x76DC4190, 0x6B6B51F4, 0x4DB26158, 0x5005713C,
        0xEDB88320, 0xF00F9344, 0xD6D6A3E8, 0xCB61B38C, 0x9B64C2B0, 0x86D3D2D4, 0xA00AE278, 0xBDBDF21C,
    };
    uint32_t crc = 0xFFFFFFFF;
    while (count--) {
        crc ^= *bytes++;
        crc = table[crc & 15] ^ (crc >> 4);
        crc = table[crc & 15] ^ (crc >> 4);
    }
    return ~crc;
}

static void put32(uint8_t *bytes, uint32_t value)
{
    for (uint8_t i = 0; i < 4; i++, value >>= 8)
        bytes[i] = (uint8_t)value;
}

static void put_float(uint8_t *bytes, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    put32(bytes, bits);
}

/* Appends the CRC to the payload, which must have room for it, and sends both in one write: on native USB
 * each write may cost a packet. A zero before the frame cuts off whatever else was printed. */
static uint32_t send(ed_write write, uint8_t *payload, size_t count, bool zero_first)
{
    uint8_t wire[ED_HEADER_BYTES + ED_SAMPLE_BYTES + ED_CRC_BYTES + 4 + ED_SAMPLE_BYTES / COBS_RUN];
    const uint32_t crc = crc32(payload, count);
    put32(payload + count, crc);
    size_t code = zero_first, end = code + 1;
    wire[0] = 0;
    for (size_t i = 0; i < count + ED_CRC_BYTES; i++) {
        if (payload[i])
            wire[end++] = payload[i];
        if (!payload[i] || end - code > COBS_RUN) {
            wire[code] = (uint8_t)(end - code);
            code = end++;
        }
    }
    wire[code] = (uint8_t)(end - code);
    wire[end++] = 0;
    write(wire, end);
    return crc;
}

static void describe(ed_stream *stream)
{
    const ed_format *format = &stream->format;
    uint8_t payload[DESCRIPTOR_BYTES + ED_CRC_BYTES] = {DESCRIPTOR, VERSION, 0, format->columns, format->unit};
    /* A board without a clock or storage has one thing that differs between boots: the sensor's noise. */
    if (!stream->described)
        stream->boot = crc32(stream->frame + ED_HEADER_BYTES, stream->length);
    put32(payload + 5, stream->boot);
    put_float(payload + 9, format->rate_hz);
    put_float(payload + 13, format->scale);
    put_float(payload + 17, format->full_scale);
    stream->descriptor_crc = send(stream->write, payload, DESCRIPTOR_BYTES, true);
    stream->described = true;
    stream->described_at = stream->index;
}

void ed_begin(ed_stream *stream, ed_write write, const ed_format *format)
{
    memset(stream, 0, sizeof *stream);
    stream->write = write;
    stream->format = *format;
}

void ed_add(ed_stream *stream, const int16_t *values)
{
    const uint16_t before = stream->length;
    for (uint8_t column = 0; column < 4; column++) {
        if (stream->format.columns >> column & 1) {
            stream->frame[ED_HEADER_BYTES + stream->length++] = (uint8_t)values[column];
            stream->frame[ED_HEADER_BYTES + stream->length++] = (uint8_t)((uint16_t)values[column] >> 8);
        }
    }
    stream->samples++;
    if (stream->length + (stream->length - before) > ED_SAMPLE_BYTES)
        ed_flush(stream);
}

void ed_overrun(ed_stream *stream)
{
    ed_flush(stream);
    stream->overrun = true;
}

void ed_skip(ed_stream *stream)
{
    ed_flush(stream);
    stream->index++;
}

void ed_flush(ed_stream *stream)
{
    if (!stream->samples)
        return;
    if (!stream->described || (float)(stream->index - stream->described_at) >= stream->format.rate_hz / 4)
        describe(stream);
    stream->frame[0] = SAMPLES;
    stream->frame[1] = stream->overrun ? OVERRUN : 0;
    put32(stream->frame + 2, stream->descriptor_crc);
    put32(stream->frame + 6, stream->index);
    send(stream->write, stream->frame, ED_HEADER_BYTES + (size_t)stream->length, false);
    stream->index += stream->samples;
    stream->length = stream->samples = 0;
    stream->overrun = false;
}

void ed_error(ed_write write, const char *text)
{
    uint8_t payload[1 + ERROR_BYTES + ED_CRC_BYTES] = {ERROR_TEXT};
    size_t count = 1;
    while (*text && count <= ERROR_BYTES)
        payload[count++] = (uint8_t)*text++;
    send(write, payload, count, true);
}
