#include "driftlet_vector.h"

#if !DRIFTLET_DSP /* driftlet_dsp_vector.c has that version */
/* a - b, saturated. */
DRIFTLET_INLINE int32_t difference_of(int16_t a, int16_t b) {
#if DRIFTLET_VECTORISES /* all in 16 bits, so that a vector holds twice as many */
    int16_t above = (int16_t)(b > 0 ? b : 0), below = (int16_t)(b < 0 ? b : 0);
    int16_t least = (int16_t)(INT16_MIN + above), most = (int16_t)(INT16_MAX + below);
    a = (int16_t)(a < least ? least : a);
    a = (int16_t)(a > most ? most : a);
    return (int16_t)(a - b);
#else
    return driftlet_clamp(a - b, INT16_MIN, INT16_MAX);
#endif
}

void driftlet_vector_scale(int16_t *out, const int16_t *x, const int16_t *centre, const int16_t *gain, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        int32_t product = difference_of(x[i], centre[i]) * gain[i];
        int32_t scaled = (product + (1 << (DRIFTLET_GAIN_BITS - 1))) >> DRIFTLET_GAIN_BITS;
        out[i] = (int16_t)driftlet_clamp(scaled, INT8_MIN, INT8_MAX);
    }
}

int32_t driftlet_vector_subtract(int16_t *out, const int16_t *a, const int16_t *b, uint32_t count) {
    int32_t sum = 0;
    const int16_t *end = a + count;
    do {
        int32_t difference = *a++ - *b++;
        if ((uint32_t)(difference - INT16_MIN) > UINT16_MAX) {
            difference = difference < 0 ? INT16_MIN : INT16_MAX;
        }
        *out++ = (int16_t)difference;
        sum += difference;
    } while (a != end);
    return sum;
}

int32_t driftlet_vector_dot(const int16_t *a, const int16_t *b, uint32_t count) {
    uint32_t sum = 0;
#if DRIFTLET_VECTORISES
    for (uint32_t i = 0; i < count; i++) {
        sum += (uint32_t)(a[i] * b[i]);
    }
#else
    for (const int16_t *end = a + count; a != end; a += 2, b += 2) {
        sum += (uint32_t)(a[0] * b[0]) + (uint32_t)(a[1] * b[1]);
    }
#endif
    return (int32_t)sum;
}

void driftlet_vector_follow(int16_t *mean, const int16_t *x, uint32_t bits, int32_t dither, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        mean[i] = (int16_t)(mean[i] + ((difference_of(x[i], mean[i]) + dither) >> bits));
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
