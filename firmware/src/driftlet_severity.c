#include "driftlet_severity.h"

#include "driftlet_vector.h"

#define SETTLED 32U  /* windows in the mean before it is trusted to have grown */
#define AT_REST 1024 /* 12 dB below the baseline */
#define GROWTH 256U  /* 3 dB, or one sigma in a table */

bool driftlet_severity_add(driftlet_severity_t *severity, int16_t *change, const driftlet_verdict_t *verdict,
                           const driftlet_work_t *work, bool is_signal, driftlet_event_t *event) {
    const driftlet_mode_t *mode = verdict->mode;
    /* A slow change has been averaged already, in the moving centroid. */
    bool averaged = verdict->worn && !severity->windows;
    const int16_t *features = averaged ? verdict->worn : work->features;
    const int16_t *baseline = driftlet_mode_centroid(mode) + 2 * work->width;
    int32_t total = driftlet_vector_subtract(work->residual, features, baseline, work->width);
    bool running = !is_signal || (!mode->idle && total > -AT_REST * (int32_t)work->count);
    /* Rest is no part of a change that was seen while running, but it can be the change itself. */
    if (!running && severity->reported) {
        return false;
    }
    severity->windows += severity->windows < SETTLED;
    uint32_t bits = 0;
    while (2U << bits <= severity->windows) {
        bits++;
    }
    driftlet_vector_follow(change, work->residual, bits, (1 << bits) >> 1, work->width);
    severity->windows = averaged ? SETTLED : severity->windows;

    driftlet_distance_t distance = driftlet_length(change, work->count);
    uint32_t noise = driftlet_divide((uint32_t)mode->noise * mode->noise, severity->windows << (bits == 5));
    noise = noise < distance.mean_square / 2 ? noise : distance.mean_square / 2;
    event->severity = (uint16_t)driftlet_root(distance.mean_square - noise);
    event->feature = distance.feature;
    event->change = distance.peak;
    return running;
}

bool driftlet_severity_has_grown(const driftlet_severity_t *severity, uint32_t now) {
    uint32_t step = severity->reported >> 1;
    return severity->windows >= SETTLED && now >= severity->reported + (step > GROWTH ? step : GROWTH);
}
