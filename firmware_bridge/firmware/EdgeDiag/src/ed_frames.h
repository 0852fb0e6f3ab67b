/* edge-diag's frame protocol, as docs/reference.md#wire-protocols describes it. C99, with no heap and no hardware. */
#ifndef ED_FRAMES_H
#define ED_FRAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sending a frame must take less time than the sensor's FIFO lasts, and an Uno has 2 kB of memory. */
#ifdef __AVR__
#define ED_SAMPLE_BYTES 96
#else
#define ED_SAMPLE_BYTES 384
#endif
#define ED_HEADER_BYTES 10
#define ED_CRC_BYTES 4

enum { ED_X = 1, ED_Y = 2, ED_Z = 4, ED_XYZ = 7, ED_TACHO = 8 };
enum { ED_UNIT_UNKNOWN = 0, ED_UNIT_G = 1, ED_UNIT_M_S2 = 2 };

/* Sends all the bytes, waiting if need be. */
typedef void (*ed_write)(const uint8_t *bytes, size_t count);

typedef struct {
    float rate_hz;
    float scale;      /* units per count */
    float full_scale; /* the magnitude at which the sensor clips, in units; 0 if unknown */
    uint8_t unit;
    uint8_t columns; /* ED_X, ED_Y, ED_Z and ED_TACHO, or-ed */
} ed_format;

typedef struct {
    ed_write write;
    ed_format format;
    uint32_t boot, descriptor_crc, index, described_at;
    uint16_t length, samples; /* of the frame being filled */
    bool described, overrun;
    uint8_t frame[ED_HEADER_BYTES + ED_SAMPLE_BYTES + ED_CRC_BYTES];
} ed_stream;

void ed_begin(ed_stream *stream, ed_write write, const ed_format *format);

/* Adds one sample: x, y, z and, only if the format has it, the tachometer. Sends a frame when it is full. */
void ed_add(ed_stream *stream, const int16_t *values);

/* An unknown number of samples was lost before the next one. */
void ed_overrun(ed_stream *stream);

/* One sample was damaged, and is left out. */
void ed_skip(ed_stream *stream);

/* Sends the samples gathered so far. */
void ed_flush(ed_stream *stream);

/* Sends a message for the user, cut to 80 characters. It needs no stream. */
void ed_error(ed_write write, const char *text);

#ifdef __cplusplus
}
#endif
#endif
