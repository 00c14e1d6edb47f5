/* One concept's view of the stream: the class of each window, the checks, and the vote window. */
#ifndef DRIFTLET_DETECTOR_H
#define DRIFTLET_DETECTOR_H

#include "driftlet_monitor.h"
#include "driftlet_track.h"

typedef enum driftlet_role {
    DRIFTLET_ROLE_ACTIVE,   /* no episode: moving centroids follow the machine */
    DRIFTLET_ROLE_DRIFTED,  /* the active concept in an episode: has the change gone away? */
    DRIFTLET_ROLE_CANDIDATE /* a stored concept in an episode: does it fit? */
} driftlet_role_t;

/* Followed by one track for each mode. */
typedef struct driftlet_detector {
    uint32_t concept_; /* where the concept is in the blob */
    uint32_t size;     /* of this and its tracks */
    uint32_t flags;    /* the vote window, the newest in bit 0 */
    int32_t shift;     /* cumulative sums of evidence, in Q8 nats */
    int32_t rival;
    uint16_t outliers; /* a cumulative sum of outliers, for those that never come close together */
    uint8_t votes;     /* bits set in `flags` */
    uint8_t calm;      /* windows on end that this concept has explained; stops at 255 */
} driftlet_detector_t;

/* What every detector is given for one window. */
typedef struct driftlet_context {
    const driftlet_blob_t *blob;
    const driftlet_settings_t *settings;
    driftlet_work_t work;
    uint32_t clock;
    uint32_t class_index; /* the caller's own, or DRIFTLET_CLASSIFY */
} driftlet_context_t;

typedef struct driftlet_verdict {
    const driftlet_mode_t *mode; /* the one that the window was held against */
    const int16_t *worn;         /* its moving centroid, if that has gone too far */
    uint8_t class_index;
    uint8_t check;  /* the driftlet_check_t that flagged the window, if any */
    bool outlier;   /* far outside the mode, not just past a limit */
    int16_t output; /* the head's first */
} driftlet_verdict_t;

static inline const void *driftlet_blob_at(const driftlet_blob_t *blob, uint32_t offset) {
    return (const uint8_t *)blob + offset;
}

static inline uint32_t driftlet_detector_size(const driftlet_concept_t *concept_, uint32_t width) {
    return (uint32_t)sizeof(driftlet_detector_t) + concept_->modes * driftlet_track_size(width);
}

void driftlet_detector_start(driftlet_detector_t *detector, const driftlet_concept_t *concept_,
                             const driftlet_context_t *context);

/* Makes ready for a new role. */
void driftlet_detector_assume(driftlet_detector_t *detector, driftlet_role_t role, const driftlet_context_t *context);

/* Runs the networks: leaves the latent in `work->latent` and the logits in `work->spare`, and returns the class. */
uint32_t driftlet_concept_classify(const driftlet_concept_t *concept_, const driftlet_work_t *work);

driftlet_verdict_t driftlet_detector_step(driftlet_detector_t *detector, driftlet_role_t role,
                                          const driftlet_context_t *context);

#endif
