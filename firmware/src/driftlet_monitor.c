#include "driftlet_monitor.h"

#include <stddef.h>

#include "driftlet_crc.h"
#include "driftlet_detector.h"
#include "driftlet_severity.h"

#define RECALL_WINDOWS 16  /* that a stored concept must explain on end */
#define DISMISS_WINDOWS 48 /* the same for the concept that drifted */
#define FAULT_WINDOWS 3    /* on end, to report a sensor fault or its end */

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

typedef struct layout {
    uint32_t width;
    uint32_t spare;
    uint32_t window;
    uint32_t size;
} layout_t;

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static uint32_t first_detector(uint32_t width) {
    return (uint32_t)sizeof(driftlet_monitor_t) + 4 * width;
}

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

static driftlet_detector_t *detector_at(driftlet_monitor_t *monitor, uint32_t offset) {
    return (driftlet_detector_t *)((uint8_t *)monitor + offset);
}

static int16_t *features_of(driftlet_monitor_t *monitor) {
    return (int16_t *)(monitor + 1);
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

static void prepare(driftlet_monitor_t *monitor, driftlet_context_t *context, uint32_t class_index) {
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

static void activate(driftlet_monitor_t *monitor, uint32_t offset) {
    const driftlet_concept_t *concept_ = driftlet_blob_at(monitor->model.blob, detector_at(monitor, offset)->concept_);
    monitor->active = offset;
    monitor->result.concept_id = concept_->id;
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
    prepare(ram, &context, DRIFTLET_CLASSIFY);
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

static void open_episode(driftlet_monitor_t *monitor, const driftlet_context_t *context) {
    monitor->result.drifted = true;
    for (uint32_t at = first_detector(monitor->width); at < monitor->window; at += detector_at(monitor, at)->size) {
        driftlet_role_t role = at == monitor->active ? DRIFTLET_ROLE_DRIFTED : DRIFTLET_ROLE_CANDIDATE;
        driftlet_detector_assume(detector_at(monitor, at), role, context);
    }
}

void driftlet_monitor_resume(driftlet_monitor_t *monitor) {
    driftlet_context_t context;
    prepare(monitor, &context, DRIFTLET_CLASSIFY);
    open_episode(monitor, &context);
}

/* Ends the episode if a concept has explained enough windows, and returns how. */
static driftlet_kind_t try_to_close(driftlet_monitor_t *monitor, const driftlet_context_t *context) {
    for (uint32_t at = first_detector(monitor->width); at < monitor->window; at += detector_at(monitor, at)->size) {
        driftlet_detector_t *detector = detector_at(monitor, at);
        bool stored = at != monitor->active;
        if (stored) {
            driftlet_detector_step(detector, DRIFTLET_ROLE_CANDIDATE, context);
        }
        if (detector->calm >= (stored ? RECALL_WINDOWS : DISMISS_WINDOWS)) {
            driftlet_detector_assume(detector, DRIFTLET_ROLE_ACTIVE, context);
            activate(monitor, at);
            monitor->result.drifted = false;
            return stored ? DRIFTLET_EVENT_RECALL : DRIFTLET_EVENT_DISMISS;
        }
    }
    return DRIFTLET_EVENT_NONE;
}

/* Moves the episode on by one window, and returns the event that this makes, if any. */
static driftlet_kind_t advance(driftlet_monitor_t *monitor, const driftlet_verdict_t *verdict,
                               const driftlet_context_t *context) {
    driftlet_result_t *result = &monitor->result;
    driftlet_severity_t *severity = &monitor->severity;
    if (!result->drifted && !result->votes) {
        severity->windows = 0;
        severity->reported = 0;
        return DRIFTLET_EVENT_NONE;
    }
    bool running = false;
    if (result->drifted || verdict->check) {
        bool is_signal = driftlet_blob_features(context->blob)->input == DRIFTLET_INPUT_SIGNAL;
        int16_t *change = features_of(monitor) + monitor->width;
        running = driftlet_severity_add(severity, change, verdict, &context->work, is_signal, &result->event);
    }
    if (!result->drifted) {
        if (result->votes < context->settings->votes) {
            return verdict->outlier && result->votes == 1 ? DRIFTLET_EVENT_ANOMALY : DRIFTLET_EVENT_NONE;
        }
        open_episode(monitor, context);
        severity->reported = running ? result->event.severity | 1U : 0;
        return DRIFTLET_EVENT_DRIFT;
    }
    driftlet_kind_t end = try_to_close(monitor, context);
    if (end) {
        severity->windows = 0;
        severity->reported = 0;
        return end;
    }
    if (running && !severity->reported) { /* the first sight of the machine running: measure from here */
        severity->windows = 0;
        severity->reported = 1;
    } else if (running && driftlet_severity_has_grown(severity, result->event.severity)) {
        severity->reported = result->event.severity;
        return DRIFTLET_EVENT_ESCALATE;
    }
    return DRIFTLET_EVENT_NONE;
}

/* Returns whether this window is to be judged. One that ends a fault is not, so that it has one event at most. */
static bool check_sensor(driftlet_monitor_t *monitor, driftlet_health_t health) {
    driftlet_event_t *event = &monitor->result.event;
    bool faulty = health.fault != DRIFTLET_FAULT_NONE;
    bool usable = !faulty && !monitor->faulty;
    event->kind = DRIFTLET_EVENT_NONE;
    event->concept_id = monitor->result.concept_id;
    monitor->result.usable = usable;
    monitor->fault_run = faulty == monitor->faulty ? 0 : monitor->fault_run + 1;
    if (monitor->fault_run == FAULT_WINDOWS) {
        monitor->fault_run = 0;
        monitor->faulty = faulty;
        event->kind = faulty ? DRIFTLET_EVENT_SENSOR_FAULT : DRIFTLET_EVENT_SENSOR_OK;
        event->cause = (uint8_t)health.fault;
        event->feature = health.channel;
        event->severity = 0;
        event->change = 0;
    }
    return usable;
}

const driftlet_result_t *driftlet_monitor_miss(driftlet_monitor_t *monitor) {
    driftlet_health_t health = {DRIFTLET_FAULT_MISSING, 0};
    check_sensor(monitor, health);
    return &monitor->result;
}

static const driftlet_result_t *judge(driftlet_monitor_t *monitor, driftlet_health_t health, uint32_t class_index) {
    driftlet_result_t *result = &monitor->result;
    driftlet_context_t context;
    monitor->clock++;
    prepare(monitor, &context, class_index);
    if (context.settings->flags & DRIFTLET_SETTING_DISTINCT && !health.fault) {
        uint32_t row = driftlet_crc(0, context.work.features, 2 * context.work.count);
        health.fault = row == monitor->last_row ? DRIFTLET_FAULT_STUCK : DRIFTLET_FAULT_NONE;
        monitor->last_row = row;
    }
    if (!check_sensor(monitor, health)) {
        monitor->clock--;
        return result;
    }
    driftlet_detector_t *detector = detector_at(monitor, monitor->active);
    driftlet_role_t role = result->drifted ? DRIFTLET_ROLE_DRIFTED : DRIFTLET_ROLE_ACTIVE;
    driftlet_verdict_t verdict = driftlet_detector_step(detector, role, &context);
    uint32_t sum = (uint32_t)(detector->shift > detector->rival ? detector->shift : detector->rival);
    uint32_t evidence = sum ? driftlet_divide(sum << 8, context.settings->limit) : 0;
    result->evidence = (uint16_t)larger(evidence, verdict.check ? 256 : 0);
    result->class_index = verdict.class_index;
    result->votes = detector->votes;
    result->event.kind = (uint8_t)advance(monitor, &verdict, &context);
    result->event.cause = verdict.check;
    result->event.concept_id = result->concept_id;
    result->severity = result->drifted ? result->event.severity : 0;
    return result;
}

const driftlet_result_t *driftlet_monitor_step_as(driftlet_monitor_t *monitor, uint8_t class_index) {
    const driftlet_features_t *features = driftlet_blob_features(monitor->model.blob);
    driftlet_health_t health = driftlet_features_run(features, driftlet_monitor_window(monitor), features_of(monitor));
    return judge(monitor, health, class_index);
}

const driftlet_result_t *driftlet_monitor_step(driftlet_monitor_t *monitor) {
    return driftlet_monitor_step_as(monitor, DRIFTLET_CLASSIFY);
}

const driftlet_result_t *driftlet_monitor_observe(driftlet_monitor_t *monitor, const int16_t *features,
                                                  uint8_t class_index) {
    driftlet_health_t health = {DRIFTLET_FAULT_NONE, 0};
    for (uint32_t i = 0; i < driftlet_blob_features(monitor->model.blob)->count; i++) {
        features_of(monitor)[i] = features[i];
    }
    return judge(monitor, health, class_index);
}
