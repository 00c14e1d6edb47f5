/* A signal's features: for each channel its log2 band energies, and then, if asked for, each channel's mean. */
#ifndef DRIFTLET_SIGNAL_H
#define DRIFTLET_SIGNAL_H

#include <stddef.h>

#include "driftlet_features.h"

#define DRIFTLET_MAX_READINGS 65536
#define DRIFTLET_FEATURES_MEANS 1 /* in `flags` */
#define DRIFTLET_FEATURES_TRIMS 2

/* For a channel whose changes one shared scale would round away: it is read as (value - zero) * gain. */
typedef struct driftlet_trim {
    float zero, gain;
} driftlet_trim_t;

/* A signal's settings. After them come:
 *   driftlet_checks_t checks[channels];
 *   driftlet_column_t means[channels, or 0];  of the mean in Q8
 *   int16_t taper[edge];                      the rising edge, in Q15
 *   uint16_t widths[bands];                   in bins
 *   uint8_t band_of_bin[2^order / 2];         in the FFT's order; `bands` for a bin that no band uses
 *   zeros up to a multiple of 4 bytes;
 *   driftlet_trim_t trims[channels, or 0]; */
typedef struct driftlet_signal {
    driftlet_features_t features;
    uint16_t length;   /* readings in a segment; zeros follow them up to 2^order */
    uint16_t segments; /* whose spectra are averaged */
    uint16_t hop;      /* readings from the start of one to the next */
    uint16_t edge;
    uint8_t order;
    uint8_t bands; /* for each channel */
    int16_t level; /* log2, in Q8, of the squared taper's sum over all segments */
} driftlet_signal_t;

bool driftlet_signal_valid(const driftlet_signal_t *signal, uint32_t size);
uint32_t driftlet_signal_buffer_size(const driftlet_signal_t *signal);
driftlet_health_t driftlet_signal_run(const driftlet_signal_t *signal, void *buffer, int16_t *features);

/* One for each channel, or NULL if the settings have none. */
const driftlet_trim_t *driftlet_signal_trims(const driftlet_signal_t *signal);

#endif
