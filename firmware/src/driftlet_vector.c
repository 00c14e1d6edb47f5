#include "driftlet_vector.h"

#if !DRIFTLET_DSP /* driftlet_dsp_vector.c has that version */
void driftlet_vector_scale(int16_t *out, const int16_t *x, const int16_t *centre, const int16_t *gain, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        int32_t product = driftlet_clamp(x[i] - centre[i], INT16_MIN, INT16_MAX) * gain[i];
        int32_t scaled = (product + (1 << (DRIFTLET_GAIN_BITS - 1))) >> DRIFTLET_GAIN_BITS;
        out[i] = (int16_t)driftlet_clamp(scaled, INT8_MIN, INT8_MAX);
    }
}

int32_t driftlet_vector_dot(const int16_t *a, const int16_t *b, uint32_t count) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += (uint32_t)(a[i] * b[i]);
    }
    return (int32_t)sum;
}

void driftlet_vector_follow(int16_t *mean, const int16_t *x, uint32_t bits, int32_t dither, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        mean[i] = (int16_t)(mean[i] + ((driftlet_clamp(x[i] - mean[i], INT16_MIN, INT16_MAX) + dither) >> bits));
    }
}

uint32_t driftlet_vector_clip(int16_t *x, const int16_t *common, uint32_t count) {
    uint32_t energy = 0;
    for (uint32_t i = 0; i < count; i++) {
        int16_t own = (int16_t)(x[i] - common[i]);
        energy += (uint32_t)(own * own);
        x[i] = (int16_t)(16 * driftlet_clamp(own, -DRIFTLET_RESIDUAL_CLIP, DRIFTLET_RESIDUAL_CLIP));
    }
    return energy;
}
#endif
