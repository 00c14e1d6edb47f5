#include "driftlet_blob.h"

#include <stddef.h>

#include "driftlet_crc.h"
#include "driftlet_sections.h"

#define MAX_EVIDENCE (1UL << 22) /* keeps sums of allowances far from overflow */

/* Walks untrusted sections. */
typedef struct cursor {
    const uint8_t *next;
    uint32_t left;  /* bytes */
    uint32_t size;  /* of the last section taken */
    uint32_t width; /* of a padded feature vector */
    uint32_t classes;
} cursor_t;

/* The next section's contents, if it has this type and at least `least` bytes; otherwise NULL. */
static const void *take(cursor_t *cursor, driftlet_section_type_t type, uint32_t least) {
    const driftlet_section_t *section = (const driftlet_section_t *)cursor->next;
    if (cursor->left < sizeof *section || section->type != (uint32_t)type || section->size & 3U ||
        section->size < least || section->size > cursor->left - sizeof *section) {
        return NULL;
    }
    cursor->size = section->size;
    cursor->next += sizeof *section + section->size;
    cursor->left -= (uint32_t)sizeof *section + section->size;
    return section + 1;
}

static const driftlet_network_t *take_network(cursor_t *cursor, driftlet_section_type_t type, uint32_t inputs) {
    const driftlet_network_t *network = take(cursor, type, sizeof *network);
    return network && driftlet_network_valid(network, cursor->size) && network->inputs == inputs ? network : NULL;
}

/* A count, then that many names, each ending in a zero. */
static bool take_classes(cursor_t *cursor) {
    const uint8_t *bytes = take(cursor, DRIFTLET_SECTION_CLASSES, 4);
    if (!bytes) {
        return false;
    }
    uint32_t ends = 0;
    for (uint32_t i = 1; i < cursor->size; i++) {
        ends += !bytes[i];
    }
    cursor->classes = bytes[0];
    return bytes[0] && bytes[0] <= DRIFTLET_MAX_CLASSES && ends >= bytes[0];
}

static bool take_mode(cursor_t *cursor, uint32_t latents) {
    uint32_t width = cursor->width;
    const driftlet_mode_t *mode = take(cursor, DRIFTLET_SECTION_MODE, sizeof *mode);
    if (!mode || mode->class_index >= cursor->classes || mode->latents > latents || mode->latents > width ||
        mode->weight > 256 || (mode->allowance | mode->slack | mode->volume | mode->length_clip) >= MAX_EVIDENCE ||
        cursor->size != sizeof *mode + 6 * width + mode->latents * sizeof(driftlet_latent_limit_t)) {
        return false;
    }
    const driftlet_network_t *factors = take_network(cursor, DRIFTLET_SECTION_FACTORS, width);
    if (!factors || factors->outputs != width || !take(cursor, DRIFTLET_SECTION_RIVALS, 0)) {
        return false;
    }
    uint32_t covered = 0;
    while (covered < cursor->size) {
        covered += (uint32_t)sizeof(driftlet_rival_t) + 2 * width;
    }
    return covered == cursor->size;
}

static bool take_concept(cursor_t *cursor, uint32_t features) {
    const driftlet_concept_t *concept_ = take(cursor, DRIFTLET_SECTION_CONCEPT, sizeof *concept_ + 4 * cursor->width);
    if (!concept_ || !concept_->modes || concept_->modes > DRIFTLET_MAX_MODES) {
        return false;
    }
    const driftlet_network_t *encoder = take_network(cursor, DRIFTLET_SECTION_ENCODER, features);
    const driftlet_network_t *head = encoder ? take_network(cursor, DRIFTLET_SECTION_HEAD, encoder->outputs) : NULL;
    bool valid = head && head->outputs <= cursor->classes;
    for (uint32_t i = 0; valid && i < concept_->modes; i++) {
        valid = take_mode(cursor, encoder->outputs);
    }
    return valid;
}

static bool take_all(cursor_t *cursor) {
    const driftlet_features_t *features = take(cursor, DRIFTLET_SECTION_FEATURES, sizeof *features);
    if (!features || !driftlet_features_valid(features, cursor->size) || !take_classes(cursor)) {
        return false;
    }
    cursor->width = DRIFTLET_PADDED(features->count);
    const driftlet_settings_t *settings = take(cursor, DRIFTLET_SECTION_SETTINGS, sizeof *settings);
    bool valid = settings && (DRIFTLET_PAPER || !(settings->flags & DRIFTLET_SETTING_PAPER)) && settings->concepts &&
                 settings->concepts <= DRIFTLET_MAX_CONCEPTS && settings->limit && settings->votes &&
                 settings->votes <= settings->vote_window && settings->vote_window <= 32;
    for (uint32_t i = 0; valid && i < settings->concepts; i++) {
        valid = take_concept(cursor, features->count);
    }
    return valid && take(cursor, DRIFTLET_SECTION_ANSWERS, 4 + 4U * settings->concepts);
}

driftlet_error_t driftlet_blob_check(const driftlet_blob_t *blob, uint32_t size) {
    if (size < sizeof *blob || blob->magic != DRIFTLET_BLOB_MAGIC || blob->size < sizeof *blob || blob->size > size) {
        return DRIFTLET_ERROR_FORMAT;
    }
    if (blob->crc != driftlet_crc(0, &blob->size, blob->size - (uint32_t)offsetof(driftlet_blob_t, size))) {
        return DRIFTLET_ERROR_CRC;
    }
    if (blob->version != DRIFTLET_BLOB_VERSION) {
        return DRIFTLET_ERROR_VERSION;
    }
    cursor_t cursor = {(const uint8_t *)(blob + 1), blob->size - (uint32_t)sizeof *blob, 0, 0, 0};
    return take_all(&cursor) ? DRIFTLET_OK : DRIFTLET_ERROR_FORMAT;
}

const void *driftlet_section_skip(const void *contents, uint32_t count) {
    for (; count; count--) {
        contents = driftlet_section_next(contents);
    }
    return contents;
}

const driftlet_features_t *driftlet_blob_features(const driftlet_blob_t *blob) {
    return (const driftlet_features_t *)((const driftlet_section_t *)(blob + 1) + 1);
}

const driftlet_settings_t *driftlet_blob_settings(const driftlet_blob_t *blob) {
    return driftlet_section_skip(driftlet_blob_features(blob), 2);
}

const char *driftlet_blob_class_name(const driftlet_blob_t *blob, uint32_t index) {
    const char *next = driftlet_section_next(driftlet_blob_features(blob));
    if (index >= (uint8_t)*next++) {
        return NULL;
    }
    while (index) {
        index -= !*next++;
    }
    return next;
}
