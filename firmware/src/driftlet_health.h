/* Whether a channel's readings come from a working sensor. */
#ifndef DRIFTLET_HEALTH_H
#define DRIFTLET_HEALTH_H

#include "driftlet_features.h"

/* The checks on one channel. Training turns off those that its normal data would fail. */
typedef struct driftlet_checks {
    uint16_t stuck; /* 0 turns the check off */
    uint16_t span; /* counts between a window's extremes, under which only int16's own ends are rails; 0 turns it off */
} driftlet_checks_t;

/* Looks at `count` readings, at least 8, that lie `stride` apart. */
driftlet_fault_t driftlet_health_check(const driftlet_checks_t *checks, const int16_t *readings, uint32_t count,
                                       uint32_t stride);

#endif
