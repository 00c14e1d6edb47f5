/* Networks and features over batches. Each returns false if the packed bytes are not valid, or memory ran out. */
#include <stdlib.h>
#include <string.h>

#include "driftlet_dense.h"
#include "driftlet_features.h"

static bool kernels_run_network(const void *packed, uint32_t size, const int8_t *inputs, size_t count,
                                int8_t *outputs) {
    const driftlet_network_t *network = packed;
    if (!driftlet_network_valid(network, size)) {
        return false;
    }
    size_t in = network->inputs, out = network->outputs;
    int16_t *input = calloc(DRIFTLET_PADDED(in) + DRIFTLET_PADDED(out) + network->scratch, sizeof *input);
    if (!input) {
        return false;
    }
    int16_t *output = input + DRIFTLET_PADDED(in);
    for (; count--; inputs += in, outputs += out) {
        for (size_t i = 0; i < in; i++) {
            input[i] = inputs[i];
        }
        driftlet_network_run(network, input, output, output + DRIFTLET_PADDED(out));
        for (size_t i = 0; i < out; i++) {
            outputs[i] = (int8_t)output[i];
        }
    }
    free(input);
    return true;
}

static bool kernels_run_features(const void *packed, uint32_t size, const void *windows, size_t count,
                                 int16_t *features, uint8_t *faults) {
    const driftlet_features_t *settings = packed;
    void *buffer = driftlet_features_valid(settings, size) ? malloc(driftlet_features_buffer_size(settings)) : NULL;
    if (!buffer) {
        return false;
    }
    size_t window_size = driftlet_features_window_size(settings);
    for (size_t i = 0; i < count; i++) {
        memcpy(buffer, (const uint8_t *)windows + i * window_size, window_size);
        faults[i] = (uint8_t)driftlet_features_run(settings, buffer, features + i * settings->count).fault;
    }
    free(buffer);
    return true;
}
