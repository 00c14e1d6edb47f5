/* A monitor's step: from a window to its result, through the sensor's health and the episode. */
#include "driftlet_crc.h"
#include "driftlet_monitor_state.h"

#define RECALL_WINDOWS 16  /* that a stored concept must explain on end */
#define DISMISS_WINDOWS 48 /* the same for the concept that drifted */
#define FAULT_WINDOWS 3    /* on end, to report a sensor fault or its end */

static void open_episode(driftlet_monitor_t *monitor, const driftlet_context_t *context) {
    monitor->result.drifted = true;
    for (uint32_t at = first_detector(monitor->width); at < monitor->window; at += detector_at(monitor, at)->size) {
        driftlet_role_t role = at == monitor->active ? DRIFTLET_ROLE_DRIFTED : DRIFTLET_ROLE_CANDIDATE;
        driftlet_detector_assume(detector_at(monitor, at), role, context);
    }
}

void driftlet_monitor_resume(driftlet_monitor_t *monitor) {
    driftlet_context_t context;
    driftlet_monitor_prepare(monitor, &context, DRIFTLET_CLASSIFY);
    open_episode(monitor, &context);
}

/* Ends the episode if a concept has explained enough windows, and returns how. */
static driftlet_kind_t try_to_close(driftlet_monitor_t *monitor, const driftlet_context_t *context) {
    for (uint32_t at = first_detector(monitor->width); at < monitor->window; at += detector_at(monitor, at)->size) {
        driftlet_detector_t *detector = detector_at(monitor, at);
        bool stored = at != monitor->active;
        int16_t output = monitor->result.output;
        if (stored) {
            output = driftlet_detector_step(detector, DRIFTLET_ROLE_CANDIDATE, context).output;
        }
        if (detector->calm >= (stored ? RECALL_WINDOWS : DISMISS_WINDOWS)) {
            driftlet_detector_assume(detector, DRIFTLET_ROLE_ACTIVE, context);
            activate(monitor, at);
            monitor->result.output = output;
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
    driftlet_monitor_prepare(monitor, &context, class_index);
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
    result->output = verdict.output;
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
    uint32_t count = driftlet_blob_features(monitor->model.blob)->count;
    for (uint32_t i = 0; i < count; i++) {
        features_of(monitor)[i] = features[i];
    }
    return judge(monitor, health, class_index);
}
