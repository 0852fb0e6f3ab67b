/* Keeps a sensor streaming: starts it, drains its FIFO, and starts it again when it fails. */
#ifndef ED_SENSOR_H
#define ED_SENSOR_H

#include "ed_frames.h"

#ifdef __cplusplus
extern "C" {
#endif

/* All that a port to another board has to supply. */
typedef struct {
    void (*transfer)(uint8_t *bytes, size_t count); /* SPI mode 3, in place, under one chip select */
    ed_write write;
    void (*wait_us)(uint16_t microseconds);
    uint32_t (*now_ms)(void);
} ed_board;

typedef struct {
    const char *name;
    uint32_t spi_hz;
    uint8_t id_register, id;
    /* Sets the sensor up and fills in all of the format but its columns. False if it does not obey. */
    bool (*start)(const ed_board *board, ed_format *format);
    /* Moves samples from the FIFO to the stream. Returns how many were good, or -1 to be started again. */
    int (*drain)(const ed_board *board, ed_stream *stream);
} ed_driver;

extern const ed_driver ed_adxl345; /* 3200 Hz, 16 g */
extern const ed_driver ed_iis3dwb; /* 26,667 Hz, 16 g */

/* Set the first three members, and leave the rest zero. */
typedef struct {
    const ed_board *board;
    const ed_driver *driver;
    uint8_t axes; /* ED_XYZ, or fewer for a slow link */
    bool running;
    uint32_t last_sample_ms;
    ed_stream stream;
} ed_sensor;

/* Call this again and again, and do little else. */
void ed_poll(ed_sensor *sensor);

/* For drivers. Both sensors mark a read with the address's top bit. */
#define ED_READ 0x80
uint8_t ed_get(const ed_board *board, uint8_t address);
bool ed_set(const ed_board *board, uint8_t address, uint8_t value); /* true if it reads back */
void ed_unpack(int16_t *values, const uint8_t *xyz);                /* three little-endian int16 */

#ifdef __cplusplus
}
#endif
#endif
