/* Uploads centroids and spreads in place of samples, for a thin link. Optional: a program that does not call this does
 * not link it. docs/summaries.md describes it.
 *
 *     static uint32_t room[DRIFTLET_SUMMARY_WORDS(DRIFTLET_MODEL_FEATURES, 4)];
 *     static driftlet_summary_t summary = {.ram = room, .ram_size = sizeof room, .clusters = 4, .windows = 72};
 *     radio_write(bytes, driftlet_summary_transmit(&summary, &device, bytes, radio_room()));
 */
#ifndef DRIFTLET_SUMMARY_H
#define DRIFTLET_SUMMARY_H

#include "driftlet.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DRIFTLET_SUMMARY_MAX_CLUSTERS 8
#define DRIFTLET_SUMMARY_MAX_WINDOWS 128

/* 32-bit words of RAM. */
#define DRIFTLET_SUMMARY_WORDS(features, clusters)                                                                     \
    (2 * (features) * ((clusters) + 1) + DRIFTLET_SUMMARY_MAX_WINDOWS / 2)

/* The caller sets the first four fields, and leaves the rest at zero. */
typedef struct driftlet_summary {
    uint32_t *ram;
    uint32_t ram_size; /* bytes */
    uint8_t clusters;  /* 1 to 8: at least as many as the classes that may come mixed. Each costs 4 bytes a feature */
    uint8_t windows;   /* 1 to 128 in one summary: more saves bytes, and the host hears later */

    uint8_t held, used; /* windows, and clusters */
    bool sending;
    uint32_t model, episode, first, last; /* the blob's CRC, and the windows' indexes */
    uint8_t sizes[DRIFTLET_SUMMARY_MAX_CLUSTERS + 1];
    uint8_t owners[DRIFTLET_SUMMARY_MAX_WINDOWS];
    uint16_t notes[DRIFTLET_SUMMARY_MAX_WINDOWS];
} driftlet_summary_t;

/* Call this in place of `driftlet_transmit`, even with a `size` of 0. If the settings are out of range, or the RAM is
 * too small for the model, samples go as they are. */
uint32_t driftlet_summary_transmit(driftlet_summary_t *summary, driftlet_t *device, void *bytes, uint32_t size);

#ifdef __cplusplus
}
#endif

#endif
