/* Lays a monitor out in RAM, and starts it on the blob's known answers. */
#include "driftlet_monitor.h"

#include <stddef.h>

#include "driftlet_crc.h"
#include "driftlet_monitor_state.h"

typedef struct layout {
    uint32_t width;
    uint32_t spare;
    uint32_t window;
    uint32_t size;
} layout_t;

/* Once the features are made, the window buffer is free to hold the work vectors. */
static layout_t lay_out(const driftlet_blob_t *blob) {
    const driftlet_features_t *features = driftlet_blob_features(blob);
    const driftlet_settings_t *settings = driftlet_blob_settings(blob);
    const driftlet_concept_t *concept_ = driftlet_section_next(settings);
    uint32_t width = DRIFTLET_PADDED(features->count);
    layout_t layout = {width, width, first_detector(width), 0};
    uint32_t scratch = 0;
    for (uint32_t i = 0; i < settings->concepts; i++) {
        const driftlet_concept_t *next = driftlet_concept_next(concept_);
        for (const void *part = concept_; part != next; part = driftlet_section_next(part)) {
            uint32_t type = ((const driftlet_section_t *)part - 1)->type;
            if (type == DRIFTLET_SECTION_ENCODER || type == DRIFTLET_SECTION_HEAD || type == DRIFTLET_SECTION_FACTORS) {
                const driftlet_network_t *network = part;
                layout.spare = larger(layout.spare, DRIFTLET_PADDED(network->outputs));
                scratch = larger(scratch, network->scratch);
            }
        }
        layout.window += driftlet_detector_size(concept_, width);
        concept_ = next;
    }
    uint32_t buffer = larger(driftlet_features_buffer_size(features), 2 * (width + 2 * layout.spare + scratch));
    layout.size = (layout.window + buffer + 7U) & ~7U;
    return layout;
}

uint32_t driftlet_monitor_ram(const driftlet_blob_t *blob) {
    return lay_out(blob).size;
}

void *driftlet_monitor_window(driftlet_monitor_t *monitor) {
    return (uint8_t *)monitor + monitor->window;
}

const int16_t *driftlet_monitor_features(const driftlet_monitor_t *monitor) {
    return (const int16_t *)(monitor + 1);
}

const int16_t *driftlet_monitor_latent(driftlet_monitor_t *monitor) {
    return (const int16_t *)driftlet_monitor_window(monitor) + monitor->width + monitor->spare;
}

const driftlet_result_t *driftlet_monitor_result(const driftlet_monitor_t *monitor) {
    return &monitor->result;
}

void driftlet_monitor_prepare(driftlet_monitor_t *monitor, driftlet_context_t *context, uint32_t class_index) {
    context->blob = monitor->model.blob;
    context->settings = driftlet_blob_at(context->blob, monitor->settings);
    context->clock = monitor->clock;
    context->class_index = class_index;
    context->work.features = features_of(monitor);
    context->work.residual = driftlet_monitor_window(monitor);
    context->work.spare = context->work.residual + monitor->width;
    context->work.latent = context->work.spare + monitor->spare;
    context->work.scratch = context->work.latent + monitor->spare;
    context->work.width = monitor->width;
    context->work.count = driftlet_blob_features(context->blob)->count;
}

/* The features of a made-up window, hashed. */
static uint32_t answer_of_features(driftlet_monitor_t *monitor) {
    const driftlet_features_t *features = driftlet_blob_features(monitor->model.blob);
    void *window = driftlet_monitor_window(monitor);
    uint32_t state = 1;
    for (uint32_t i = 0; i < features->readings * features->channels; i++) {
        state = state * 1664525U + 1013904223U;
        if (features->input == DRIFTLET_INPUT_TABLE) {
            ((uint32_t *)window)[i] = 0x3d000000U + (state >> 5); /* a float from 1/32 to 2048 */
        } else {
            ((int16_t *)window)[i] = (int16_t)((int32_t)(state >> 19) - 4096);
        }
    }
    driftlet_features_run(features, window, features_of(monitor));
    return driftlet_crc(0, features_of(monitor), 2U * features->count);
}

/* A concept's latent, logits and first whitened residual for the features in hand and for a centroid, hashed. */
static uint32_t answer_of_concept(driftlet_detector_t *detector, const driftlet_context_t *context) {
    const driftlet_concept_t *concept_ = driftlet_blob_at(context->blob, detector->concept_);
    const driftlet_network_t *encoder = driftlet_section_next(concept_);
    const driftlet_network_t *head = driftlet_section_next(encoder);
    const driftlet_mode_t *mode = driftlet_section_next(head);
    driftlet_work_t work = context->work;
    driftlet_track_measure((driftlet_track_t *)(detector + 1), mode, &work);
    uint32_t crc = driftlet_crc(0, work.residual, 2 * work.width);
    for (uint32_t i = 0; i < 2; i++) {
        driftlet_concept_classify(concept_, &work);
        crc = driftlet_crc(driftlet_crc(crc, work.latent, 2U * encoder->outputs), work.spare, 2U * head->outputs);
        work.features = driftlet_mode_centroid(mode);
    }
    driftlet_detector_start(detector, concept_, context);
    return crc;
}

static bool answer(uint32_t *answers, const uint32_t *known, uint32_t index, uint32_t value) {
    if (answers) {
        answers[index] = value;
    }
    return known[index] == value;
}

driftlet_error_t driftlet_monitor_answer(driftlet_monitor_t *ram, uint32_t size, const driftlet_blob_t *blob,
                                         uint16_t concept_id, uint32_t *answers) {
    layout_t layout = lay_out(blob);
    if (size < layout.size) {
        return DRIFTLET_ERROR_RAM;
    }
    for (uint32_t i = 0; i < layout.size; i++) {
        ((uint8_t *)ram)[i] = 0;
    }
    const driftlet_settings_t *settings = driftlet_blob_settings(blob);
    ram->model.blob = blob;
    ram->settings = (uint32_t)((const uint8_t *)settings - (const uint8_t *)blob);
    ram->window = layout.window;
    ram->width = (uint16_t)layout.width;
    ram->spare = (uint16_t)layout.spare;

    const driftlet_concept_t *concept_ = driftlet_section_next(settings);
    const void *known = concept_;
    for (uint32_t i = 0; i < settings->concepts; i++) {
        known = driftlet_concept_next(known);
    }
    driftlet_context_t context;
    driftlet_monitor_prepare(ram, &context, DRIFTLET_CLASSIFY);
    bool right = answer(answers, known, 0, answer_of_features(ram));
    uint32_t offset = first_detector(layout.width);
    for (uint32_t i = 0; i < settings->concepts; i++) {
        driftlet_detector_t *detector = detector_at(ram, offset);
        driftlet_detector_start(detector, concept_, &context);
        right &= answer(answers, known, i + 1, answer_of_concept(detector, &context));
        if (i == 0 || concept_->id == concept_id) {
            activate(ram, offset);
        }
        offset += detector->size;
        concept_ = driftlet_concept_next(concept_);
    }
    return right ? DRIFTLET_OK : DRIFTLET_ERROR_ANSWERS;
}

driftlet_error_t driftlet_monitor_start(driftlet_monitor_t *ram, uint32_t size, const driftlet_blob_t *blob,
                                        uint16_t concept_id) {
    return driftlet_monitor_answer(ram, size, blob, concept_id, NULL);
}
