#include "driftlet_layer.h"

static uint32_t factor_count(const driftlet_layer_t *layer) {
    return layer->kind == DRIFTLET_LAYER_PER_ROW ? layer->rows : 1;
}

static uint32_t layer_size(const driftlet_layer_t *layer) {
    return sizeof *layer + factor_count(layer) * sizeof(driftlet_factor_t) + layer->rows * (4U + layer->columns);
}

static bool layer_valid(const driftlet_layer_t *layer, uint32_t size) {
    if (size < sizeof *layer || !layer->columns || layer->columns > DRIFTLET_MAX_WIDTH || layer->columns % 8 ||
        !layer->rows || layer->rows > DRIFTLET_MAX_WIDTH || layer->rows % 4 || layer->kind > DRIFTLET_LAYER_PER_ROW ||
        size < layer_size(layer)) {
        return false;
    }
    const driftlet_factor_t *factors = (const driftlet_factor_t *)(layer + 1);
    for (uint32_t i = 0; i < factor_count(layer); i++) {
        if (!driftlet_factor_valid(&factors[i])) {
            return false;
        }
    }
    return layer->kind != DRIFTLET_LAYER_PLAIN || (factors->shift < 0 && factors->shift > -23);
}

bool driftlet_network_valid(const driftlet_network_t *network, uint32_t size) {
    if (size < sizeof *network || !network->layers || network->scratch % 8) {
        return false;
    }
    uint32_t at = sizeof *network;
    uint32_t width = DRIFTLET_PADDED(network->inputs);
    for (uint32_t i = 0; i < network->layers; i++) {
        const driftlet_layer_t *layer = (const driftlet_layer_t *)((const uint8_t *)network + at);
        if (!layer_valid(layer, size - at) || layer->columns != width) {
            return false;
        }
        /* Layers write to the two ends of the scratch in turn. */
        uint32_t held = i ? width : 0;
        width = DRIFTLET_PADDED(layer->rows);
        if (held + (i + 1 < network->layers ? width : 0) > network->scratch) {
            return false;
        }
        at += layer_size(layer);
        if (i + 1 == network->layers && layer->rows != ((network->outputs + 3U) & ~3U)) {
            return false;
        }
    }
    return at == size;
}

static const driftlet_layer_t *run_layer(const driftlet_layer_t *layer, const int16_t *input, int16_t *output) {
    const driftlet_factor_t *factor = (const driftlet_factor_t *)(layer + 1);
    const uint32_t *bias = (const uint32_t *)(factor + factor_count(layer));
    const int16_t *pairs = (const int16_t *)(bias + layer->rows);
    for (uint32_t row = 0; row < layer->rows; row += 2, pairs += layer->columns) {
        uint32_t sums[2] = {bias[row], bias[row + 1]};
        for (uint32_t i = 0; i < layer->columns; i++) {
            sums[0] += (uint32_t)((int16_t)(int8_t)pairs[i] * input[i]);
            sums[1] += (uint32_t)((int16_t)((int16_t)(pairs[i] + 128) >> 8) * input[i]);
        }
        for (uint32_t i = 0; i < 2; i++, factor += layer->kind == DRIFTLET_LAYER_PER_ROW) {
            int32_t value = driftlet_rescale((int32_t)sums[i], *factor);
            *output++ = (int16_t)(driftlet_clamp(value, layer->floor - layer->zero, 127 - layer->zero) + layer->zero);
        }
    }
    return (const driftlet_layer_t *)pairs;
}

void driftlet_network_run(const driftlet_network_t *network, const int16_t *input, int16_t *output, int16_t *scratch) {
    const driftlet_layer_t *layer = (const driftlet_layer_t *)(network + 1);
    for (uint32_t left = network->layers; left--;) {
        int16_t *result = output;
        if (left) {
            result = left & 1 ? scratch : scratch + network->scratch - DRIFTLET_PADDED(layer->rows);
        }
        if (layer->rows & 4) {
            driftlet_word_t *padding = (driftlet_word_t *)(result + layer->rows);
            padding[0] = padding[1] = 0;
        }
        layer = run_layer(layer, input, result);
        input = result;
    }
}
