/* What a blob's sections hold. For the core's own use; docs/blob.md gives every byte. */
#ifndef DRIFTLET_SECTIONS_H
#define DRIFTLET_SECTIONS_H

#include "driftlet_blob.h"
#include "driftlet_dense.h"

#define DRIFTLET_MAX_CONCEPTS 16
#define DRIFTLET_MAX_MODES 64 /* in one concept */
#define DRIFTLET_MAX_CLASSES 64

/* In the order of the blob: FEATURES, CLASSES, SETTINGS, then for each concept CONCEPT, ENCODER, HEAD, and for each of
 * its modes MODE, FACTORS, RIVALS; then ANSWERS. Sections of other types may follow, and are passed over. */
typedef enum driftlet_section_type {
    DRIFTLET_SECTION_FEATURES = 1,
    DRIFTLET_SECTION_CLASSES,
    DRIFTLET_SECTION_SETTINGS,
    DRIFTLET_SECTION_CONCEPT,
    DRIFTLET_SECTION_ENCODER,
    DRIFTLET_SECTION_HEAD,
    DRIFTLET_SECTION_MODE,
    DRIFTLET_SECTION_FACTORS,
    DRIFTLET_SECTION_RIVALS,
    DRIFTLET_SECTION_ANSWERS
} driftlet_section_type_t;

/* Stands just before each section's contents. */
typedef struct driftlet_section {
    uint32_t type;
    uint32_t size; /* of the contents; a multiple of 4 */
} driftlet_section_t;

/* The paper's detector is for comparisons on the host. Define this as 1 to build it into a firmware too. */
#ifndef DRIFTLET_PAPER
#define DRIFTLET_PAPER 0
#endif

#define DRIFTLET_SETTING_PAPER 1U    /* Algorithm 1 as published, in place of the default checks */
#define DRIFTLET_SETTING_DISTINCT 2U /* a table whose rows do not repeat, so repeats mean a stuck sensor */

typedef struct driftlet_settings {
    uint16_t concepts;
    uint16_t flags;
    uint16_t limit;      /* of the cumulative sums, in Q8 nats: the log of the windows between false alarms */
    uint8_t vote_window; /* 1 to 32 */
    uint8_t votes;       /* flagged windows in the vote window that make a drift */
} driftlet_settings_t;

/* Followed by two vectors, the centre and the gain that quantise features to the encoder's input. */
typedef struct driftlet_concept {
    uint16_t id;
    uint16_t modes;
} driftlet_concept_t;

/* Followed by three vectors (centroid, gain = 8 * 2^14 / sigma, original baseline), then `latents` latent limits. */
typedef struct driftlet_mode {
    uint8_t class_index;
    uint8_t idle;          /* the machine is off or idling: this mode says nothing of a change in another */
    uint16_t latents;      /* latent dimensions that are checked */
    uint16_t weight;       /* Q8, at most 1: lower where the mode's own windows gave more evidence than chance would */
    uint16_t noise;        /* RMS spread of one window's features */
    uint16_t wear_rms;     /* the moving centroid may get this far from the stored one, as RMS ... */
    uint16_t wear_peak;    /* ... and this far in one feature */
    uint32_t energy_limit; /* of a whitened residual's squared length, in sigma^2 / 64 */
    uint32_t length_clip;  /* a residual is shortened to this squared length, in sigma^2 / 64 */
    uint32_t allowance;    /* Q8 nats taken from each window's evidence: sets the minimum size of a change */
    uint32_t slack;        /* more of that, while the moving centroid has yet to settle */
    uint32_t volume;       /* 128 * sum(ln sigma): lets distances to modes of unlike spread be compared */
} driftlet_mode_t;

typedef struct driftlet_latent_limit {
    int16_t centroid; /* Q7 */
    uint16_t limit;   /* Q7 */
} driftlet_latent_limit_t;

/* A mode of another concept that could pass for this one. Followed by a vector: a whitened residual's product with it,
 * over 2^8, less `midpoint`, is the evidence for the rival in Q8 nats. */
typedef struct driftlet_rival {
    int32_t midpoint;
} driftlet_rival_t;

static inline uint32_t driftlet_section_size(const void *contents) {
    return ((const driftlet_section_t *)contents - 1)->size;
}

/* The contents of the section after these. */
static inline const void *driftlet_section_next(const void *contents) {
    return (const uint8_t *)contents + driftlet_section_size(contents) + sizeof(driftlet_section_t);
}

/* The contents of the section `count` after these. */
const void *driftlet_section_skip(const void *contents, uint32_t count);

const driftlet_settings_t *driftlet_blob_settings(const driftlet_blob_t *blob);

/* The next concept, or after the last one the known answers. */
static inline const void *driftlet_concept_next(const driftlet_concept_t *concept_) {
    return driftlet_section_skip(concept_, 3 + 3U * concept_->modes);
}

static inline const int16_t *driftlet_mode_centroid(const driftlet_mode_t *mode) {
    return (const int16_t *)(mode + 1);
}

static inline const driftlet_latent_limit_t *driftlet_mode_latent_limits(const driftlet_mode_t *mode, uint32_t width) {
    return (const driftlet_latent_limit_t *)(driftlet_mode_centroid(mode) + 3 * width);
}

static inline bool driftlet_latent_is_past(int32_t value, const driftlet_latent_limit_t *limit) {
    int32_t distance = value - limit->centroid;
    return (distance < 0 ? -distance : distance) >= limit->limit;
}

#endif
