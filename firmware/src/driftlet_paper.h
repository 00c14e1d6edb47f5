/* Algorithm 1 of the Latent Space Drift Detector, as published. */
#ifndef DRIFTLET_PAPER_H
#define DRIFTLET_PAPER_H

#include "driftlet_detector.h"

/* The mode's latent limits hold its variances, and the track its moving centroid. */
driftlet_check_t driftlet_paper_check(driftlet_track_t *track, const driftlet_context_t *context);

#endif
