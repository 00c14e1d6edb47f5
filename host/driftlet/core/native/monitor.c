/* The monitor and the detector's parts, over batches. */
#include <string.h>

#include "driftlet_monitor.h"
#include "driftlet_track.h"
#include "driftlet_vector.h"

typedef driftlet_event_t host_event_t;
typedef driftlet_result_t host_result_t;

static int host_blob_check(const void *blob, uint32_t size) {
    return driftlet_blob_check(blob, size);
}

static uint32_t host_monitor_ram(const void *blob) {
    return driftlet_monitor_ram(blob);
}

static int host_monitor_start(void *ram, uint32_t size, const void *blob, uint16_t concept_id, uint32_t *answers) {
    return driftlet_monitor_answer(ram, size, blob, concept_id, answers);
}

static void host_monitor_resume(void *ram) {
    driftlet_monitor_resume(ram);
}

static const host_result_t *host_monitor_step(void *ram, const void *window, size_t size) {
    memcpy(driftlet_monitor_window(ram), window, size);
    return driftlet_monitor_step(ram);
}

static void host_monitor_run(void *ram, const char *windows, size_t size, size_t count, void *results) {
    for (size_t i = 0; i < count; i++) {
        ((host_result_t *)results)[i] = *host_monitor_step(ram, windows + i * size, size);
    }
}

static void host_monitor_observe(void *ram, const int16_t *features, size_t width, size_t count, void *results) {
    for (size_t i = 0; i < count; i++) {
        ((host_result_t *)results)[i] = *driftlet_monitor_observe(ram, features + i * width, DRIFTLET_CLASSIFY);
    }
}

static void host_scale(const int16_t *rows, size_t count, const int16_t *centre, const int16_t *gain, uint32_t width,
                       int16_t *out) {
    for (size_t i = 0; i < count; i++) {
        driftlet_vector_scale(out + i * width, rows + i * width, centre, gain, width);
    }
}

/* Holds padded rows against one mode. `ram` has room for a track, a vector and the factors' scratch. */
static void host_trace(const char *sections, const int16_t *rows, size_t count, uint32_t features, bool follow,
                       void *ram, int32_t *measures, int16_t *residuals) {
    const driftlet_mode_t *mode = (const driftlet_mode_t *)(sections + sizeof(driftlet_section_t));
    uint32_t width = DRIFTLET_PADDED(features);
    driftlet_track_t *track = ram;
    int16_t *spare = (int16_t *)((char *)ram + driftlet_track_size(width));
    driftlet_track_start(track, mode, width);
    for (size_t i = 0; i < count; i++, measures += 5) {
        driftlet_work_t work = {rows + i * width, residuals + i * width, spare, NULL, spare + width, width, features};
        measures[0] = (int32_t)track->slack;
        driftlet_measure_t measure = driftlet_track_measure(track, mode, &work);
        if (follow && measure.energy <= mode->energy_limit) {
            driftlet_track_follow(track, mode, &work);
        }
        driftlet_distance_t gone =
            driftlet_distance(driftlet_track_centroid(track), driftlet_mode_centroid(mode), &work);
        measures[1] = (int32_t)measure.energy;
        measures[2] = measure.shift;
        measures[3] = (int32_t)gone.mean_square;
        measures[4] = gone.peak;
    }
}
