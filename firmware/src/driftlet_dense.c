#include "driftlet_dsp.h"
#include "driftlet_layer.h"

/* Columns whose products cannot add up to 2^23, and so leave room for a second row in the same word. */
#define SAFE_COLUMNS 512U

static uint32_t factor_count(const driftlet_layer_t *layer) {
    return layer->kind == DRIFTLET_LAYER_PER_ROW ? layer->rows : 1;
}

static uint32_t layer_size(const driftlet_layer_t *layer) {
    return sizeof *layer + factor_count(layer) * sizeof(driftlet_factor_t) + layer->rows * (4U + layer->columns);
}

static bool layer_valid(const driftlet_layer_t *layer, uint32_t size) {
    if (size < sizeof *layer || !layer->rows || layer->rows > DRIFTLET_MAX_WIDTH || layer->rows % 4 ||
        layer->kind > DRIFTLET_LAYER_PER_ROW || size < layer_size(layer)) {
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
    if (size < sizeof *network || !network->layers || !network->inputs || network->scratch % 8) {
        return false;
    }
    uint32_t at = sizeof *network;
    uint32_t rows = network->inputs;
    for (uint32_t i = 0; i < network->layers; i++) {
        const driftlet_layer_t *layer = (const driftlet_layer_t *)((const uint8_t *)network + at);
        if (!layer_valid(layer, size - at) || layer->columns != DRIFTLET_PADDED(rows)) {
            return false;
        }
        /* Layers write to the two ends of the scratch in turn. */
        uint32_t held = i ? layer->columns : 0;
        rows = layer->rows;
        if (held + (i + 1 < network->layers ? DRIFTLET_PADDED(rows) : 0) > network->scratch) {
            return false;
        }
        at += layer_size(layer);
    }
    return at == size && rows == ((network->outputs + 3U) & ~3U);
}

#if DRIFTLET_DSP
#define add_products driftlet_dsp_products
#else
/* The even row's weight, shifted left by LOW_SHIFT. Where a signed byte is dear to load, a shift does it. */
#if DRIFTLET_VECTORISES || defined(__XTENSA__)
#define LOW_WEIGHT(pairs, i) ((int16_t)((pairs)[i] * 256))
#define LOW_SHIFT 8
#else
#define LOW_WEIGHT(pairs, i) (((const int8_t *)(pairs))[2 * (i)])
#define LOW_SHIFT 0
#endif

DRIFTLET_INLINE void add_products(uint32_t sums[2], const int16_t *pairs, const int16_t *input, size_t count) {
    uint32_t low = 0, mixed = sums[1];
#if DRIFTLET_VECTORISES
    for (size_t i = 0; i < count; i++) {
        low += (uint32_t)(LOW_WEIGHT(pairs, i) * input[i]);
        mixed += (uint32_t)(pairs[i] * input[i]);
    }
#else
    const int16_t *end = input + count;
    do {
        DRIFTLET_UNROLL
        for (size_t i = 0; i < 8; i++) {
            low += (uint32_t)(LOW_WEIGHT(pairs, i) * input[i]);
            mixed += (uint32_t)(pairs[i] * input[i]);
            DRIFTLET_SETTLE(low, mixed);
        }
        pairs += 8;
        input += 8;
    } while (input != end);
#endif
    sums[0] += (uint32_t)((int32_t)low >> LOW_SHIFT);
    sums[1] = mixed;
}
#endif

static int16_t to_output(const driftlet_layer_t *layer, const driftlet_factor_t *factor, uint32_t sum) {
    return (int16_t)(driftlet_rescale((int32_t)sum, factor, layer->floor - layer->zero, 127 - layer->zero) +
                     layer->zero);
}

DRIFTLET_NOINLINE const driftlet_layer_t *run_layer(const driftlet_layer_t *layer, const int16_t *input,
                                                    int16_t *output) {
    const driftlet_factor_t *factor = (const driftlet_factor_t *)(layer + 1);
    const uint32_t *bias = (const uint32_t *)(factor + factor_count(layer));
    const int16_t *pairs = (const int16_t *)(bias + layer->rows);
    size_t columns = layer->columns, step = layer->kind == DRIFTLET_LAYER_PER_ROW;
    for (const int16_t *end = output + layer->rows; output != end; bias += 2, pairs += columns, factor += 2 * step) {
        uint32_t even = bias[0], odd = bias[1];
        for (size_t at = 0; at < columns; at += SAFE_COLUMNS) {
            uint32_t sums[2] = {0, 0};
            add_products(sums, pairs + at, input + at, columns - at < SAFE_COLUMNS ? columns - at : SAFE_COLUMNS);
            even += sums[0];
            odd += (uint32_t)((int32_t)(sums[1] - sums[0]) >> 8);
        }
        *output++ = to_output(layer, factor, even);
        *output++ = to_output(layer, factor + step, odd);
    }
    return (const driftlet_layer_t *)pairs;
}

#if DRIFTLET_DSP
#define run_plain_layer driftlet_dsp_layer
#else
DRIFTLET_INLINE int16_t to_plain_output(uint32_t doubled, int32_t multiplier, uint32_t rounding, int32_t shift) {
    uint64_t product = (uint64_t)driftlet_multiply((int32_t)doubled, multiplier);
    uint32_t value = (uint32_t)(product >> 32) + ((uint32_t)product >> 31) + rounding - (doubled >> 31);
    return (int16_t)driftlet_clamp((int32_t)value >> shift, -128, 127);
}

DRIFTLET_NOINLINE const driftlet_layer_t *run_plain_layer(const driftlet_layer_t *layer, const int16_t *input,
                                                          int16_t *output) {
    const driftlet_factor_t *factor = (const driftlet_factor_t *)(layer + 1);
    const uint32_t *bias = (const uint32_t *)(factor + 1);
    const int16_t *pairs = (const int16_t *)(bias + layer->rows);
    int32_t multiplier = factor->multiplier, shift = -factor->shift;
    uint32_t rounding = (uint32_t)(2 * layer->zero + 1) << (shift - 1);
    size_t columns = layer->columns;
    for (const int16_t *end = output + layer->rows; output != end; bias += 2, pairs += columns) {
        uint32_t sums[2] = {bias[0], bias[1]};
        add_products(sums, pairs, input, columns);
        *output++ = to_plain_output(sums[0] << 1, multiplier, rounding, shift);
        *output++ = to_plain_output((uint32_t)((int32_t)(sums[1] - sums[0]) >> 7), multiplier, rounding, shift);
    }
    return (const driftlet_layer_t *)pairs;
}
#endif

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
        layer = layer->kind == DRIFTLET_LAYER_PLAIN ? run_plain_layer(layer, input, result)
                                                    : run_layer(layer, input, result);
        input = result;
    }
}
