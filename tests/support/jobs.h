/* What jobs.py writes. */
#ifndef DRIFTLET_JOBS_H
#define DRIFTLET_JOBS_H

#include "driftlet_dense.h"
#include "driftlet_features.h"

typedef enum kind { END, NETWORK, FEATURES } kind_t;

/* After it come `packed` bytes of a network or of settings, and `runs` inputs of `input` bytes each. */
typedef struct job {
    uint32_t kind, packed, runs, input;
} job_t;

static inline bool job_valid(uint32_t kind, const void *packed, uint32_t size) {
    return kind == NETWORK ? driftlet_network_valid(packed, size) : driftlet_features_valid(packed, size);
}

#endif
