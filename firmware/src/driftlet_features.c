#include "driftlet_features.h"

#include "driftlet_columns.h"
#include "driftlet_signal.h"

static const driftlet_column_t *columns(const driftlet_features_t *settings) {
    return (const driftlet_column_t *)(settings + 1);
}

bool driftlet_features_valid(const driftlet_features_t *settings, uint32_t size) {
    if (size < sizeof *settings || !settings->count || settings->count > DRIFTLET_MAX_FEATURES) {
        return false;
    }
    if (settings->input == DRIFTLET_INPUT_SIGNAL) {
        return driftlet_signal_valid((const driftlet_signal_t *)settings, size);
    }
    return settings->input == DRIFTLET_INPUT_TABLE && settings->readings == 1 && !settings->flags &&
           settings->channels >= settings->count &&
           size == sizeof *settings + settings->count * sizeof(driftlet_column_t) &&
           driftlet_columns_valid(columns(settings), settings->count, (uint32_t)settings->channels - settings->count);
}

uint32_t driftlet_features_window_size(const driftlet_features_t *settings) {
    return settings->readings * settings->channels * (settings->input == DRIFTLET_INPUT_SIGNAL ? 2 : 4);
}

uint32_t driftlet_features_buffer_size(const driftlet_features_t *settings) {
    return settings->input == DRIFTLET_INPUT_SIGNAL ? driftlet_signal_buffer_size((const driftlet_signal_t *)settings)
                                                    : driftlet_features_window_size(settings);
}

driftlet_health_t driftlet_features_run(const driftlet_features_t *settings, void *buffer, int16_t *features) {
    return settings->input == DRIFTLET_INPUT_SIGNAL
               ? driftlet_signal_run((const driftlet_signal_t *)settings, buffer, features)
               : driftlet_columns_run(columns(settings), settings->count, buffer, features);
}
