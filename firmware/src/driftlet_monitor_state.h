/* What the two halves of the monitor share. */
#ifndef DRIFTLET_MONITOR_STATE_H
#define DRIFTLET_MONITOR_STATE_H

#include "driftlet_severity.h"

/* Followed by the features, the mean change, the detectors and the window buffer. Holds offsets, not pointers, so that
 * a model needs the same RAM on every CPU. */
struct driftlet_monitor {
    union {
        const driftlet_blob_t *blob;
        uint64_t room;
    } model;
    uint32_t settings; /* in the blob */
    uint32_t active;   /* the active detector, from here */
    uint32_t window;   /* the window buffer, from here; the detectors end there */
    uint32_t clock;    /* usable windows; wraps */
    uint32_t last_row; /* a table's previous features, hashed */
    uint16_t width;
    uint16_t spare; /* halfwords in each of the work vectors that a network writes to */
    driftlet_result_t result;
    driftlet_severity_t severity;
    uint8_t fault_run; /* windows on end that disagree with `faulty` */
    bool faulty;
};

static inline uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static inline uint32_t first_detector(uint32_t width) {
    return (uint32_t)sizeof(driftlet_monitor_t) + 4 * width;
}

static inline driftlet_detector_t *detector_at(driftlet_monitor_t *monitor, uint32_t offset) {
    return (driftlet_detector_t *)((uint8_t *)monitor + offset);
}

static inline int16_t *features_of(driftlet_monitor_t *monitor) {
    return (int16_t *)(monitor + 1);
}

static inline void activate(driftlet_monitor_t *monitor, uint32_t offset) {
    const driftlet_concept_t *concept_ = driftlet_blob_at(monitor->model.blob, detector_at(monitor, offset)->concept_);
    monitor->active = offset;
    monitor->result.concept_id = concept_->id;
}

/* Fills in what the detectors need for one window. */
void driftlet_monitor_prepare(driftlet_monitor_t *monitor, driftlet_context_t *context, uint32_t class_index);

#endif
