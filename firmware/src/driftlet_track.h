/* One mode over time: its moving centroid, and the evidence that a window gives against it. */
#ifndef DRIFTLET_TRACK_H
#define DRIFTLET_TRACK_H

#include "driftlet_sections.h"
#include "driftlet_vector.h"

/* Followed by two vectors: the moving centroid, and the running mean of whitened residuals (in sigma / 128). */
typedef struct driftlet_track {
    uint32_t mode;  /* where the mode is in the blob */
    uint32_t seen;  /* the monitor's clock at this mode's last window */
    uint32_t slack; /* what is left of the mode's */
    uint8_t visits; /* windows in the running mean; stops at 255 */
    uint8_t phase;  /* counts the centroid's moves */
    bool worn;      /* the moving centroid has gone too far from the stored one */
    bool witness;   /* in an episode: this mode's windows can show that the change is gone */
} driftlet_track_t;

/* Room for one window's work. */
typedef struct driftlet_work {
    const int16_t *features;
    int16_t *residual;
    int16_t *spare;
    int16_t *latent;
    int16_t *scratch; /* the networks' */
    uint32_t width;   /* of a padded feature vector */
    uint32_t count;   /* of features */
} driftlet_work_t;

typedef struct driftlet_measure {
    uint32_t energy; /* the whitened residual's squared length, unclipped, in sigma^2 / 64 */
    int32_t shift;   /* log-likelihood ratio of "the running mean is real" to "it is zero", in Q8 nats */
} driftlet_measure_t;

typedef struct driftlet_distance {
    uint32_t mean_square;
    uint16_t feature; /* the one that is furthest */
    int16_t peak;     /* how far */
} driftlet_distance_t;

static inline uint32_t driftlet_track_size(uint32_t width) {
    return (uint32_t)sizeof(driftlet_track_t) + 4 * width;
}

static inline int16_t *driftlet_track_centroid(driftlet_track_t *track) {
    return (int16_t *)(track + 1);
}

/* Puts the moving centroid on the stored one, and clears the track. */
void driftlet_track_start(driftlet_track_t *track, const driftlet_mode_t *mode, uint32_t width);

/* Empties the running mean, and restores the slack. */
void driftlet_track_clear(driftlet_track_t *track, const driftlet_mode_t *mode, uint32_t width);

/* Twice the negative log-likelihood of the window, with the features taken as independent, in 1/64 nats. */
uint32_t driftlet_track_misfit(driftlet_track_t *track, const driftlet_mode_t *mode, const driftlet_work_t *work);

/* Leaves the window's whitened, clipped residual in `work->residual`, and adds it to the running mean. */
driftlet_measure_t driftlet_track_measure(driftlet_track_t *track, const driftlet_mode_t *mode,
                                          const driftlet_work_t *work);

/* The evidence for the likeliest rival, from `work->residual`, in Q8 nats; far below zero if there is no rival. */
int32_t driftlet_track_rival(const driftlet_mode_t *mode, const driftlet_work_t *work);

/* Moves the moving centroid a step toward the window, and keeps `worn` up to date. */
void driftlet_track_follow(driftlet_track_t *track, const driftlet_mode_t *mode, const driftlet_work_t *work);

/* How far the first `count` features of a change are from zero. `count` is not 0. */
driftlet_distance_t driftlet_length(const int16_t *change, uint32_t count);

/* How far `a` is from `b`. It overwrites `work->spare`. */
static inline driftlet_distance_t driftlet_distance(const int16_t *a, const int16_t *b, const driftlet_work_t *work) {
    driftlet_vector_subtract(work->spare, a, b, work->width);
    return driftlet_length(work->spare, work->count);
}

uint32_t driftlet_root(uint32_t square);

#endif
