/* From a window to its features: log2 band energies of a signal, or the scaled columns of a table row. */
#ifndef DRIFTLET_FEATURES_H
#define DRIFTLET_FEATURES_H

#include <stdbool.h>
#include <stdint.h>

#define DRIFTLET_MAX_FEATURES 1024

typedef enum driftlet_input {
    DRIFTLET_INPUT_SIGNAL, /* a window is `readings` x `channels` int16 counts, interleaved */
    DRIFTLET_INPUT_TABLE   /* a window is one row of `channels` floats; NaN is a missing value */
} driftlet_input_t;

/* The start of the blob's features section. The tables of its kind follow it. */
typedef struct driftlet_features {
    uint16_t input;           /* a driftlet_input_t */
    uint16_t channels;        /* or columns */
    uint32_t readings;        /* in a window; 1 for a table */
    uint32_t rate_millihertz; /* readings a second, times 1,000; 0 if unknown */
    uint32_t counts_per_unit; /* the bits of a float: counts = value * this; 0 if the data came as counts */
    uint16_t count;           /* of features */
    uint8_t flags;
    uint8_t unit; /* a hash of the unit that the readings are in; 0 if the data named none */
} driftlet_features_t;

typedef enum driftlet_fault {
    DRIFTLET_FAULT_NONE,
    DRIFTLET_FAULT_STUCK,     /* a channel gave the same reading throughout the window */
    DRIFTLET_FAULT_SATURATED, /* a channel spent much of the window at its rail */
    DRIFTLET_FAULT_MISSING    /* no reading, or NaN */
} driftlet_fault_t;

/* What one window says of the sensor. */
typedef struct driftlet_health {
    uint16_t fault; /* a driftlet_fault_t */
    uint16_t channel;
} driftlet_health_t;

/* Whether `size` untrusted, 4-aligned bytes are settings that the functions below can run safely. */
bool driftlet_features_valid(const driftlet_features_t *settings, uint32_t size);

/* Bytes in one window. */
uint32_t driftlet_features_window_size(const driftlet_features_t *settings);

/* Bytes of the 4-aligned buffer that `driftlet_features_run` works in: a window, and any scratch after it. */
uint32_t driftlet_features_buffer_size(const driftlet_features_t *settings);

/* Writes `settings->count` features from the window at the start of `buffer`, and overwrites the buffer. */
driftlet_health_t driftlet_features_run(const driftlet_features_t *settings, void *buffer, int16_t *features);

#endif
