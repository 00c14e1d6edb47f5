/* The loops over feature vectors that run for every window. Vectors are 4-aligned, and `count` is a multiple of 8,
 * and not 0. */
#ifndef DRIFTLET_VECTOR_H
#define DRIFTLET_VECTOR_H

#include "driftlet_integer.h"

#define DRIFTLET_GAIN_BITS 14
#define DRIFTLET_RESIDUAL_CLIP 24 /* 3 sigma, in eighths */

/* out = (x - centre) * gain / 2^14, rounded. The difference saturates to int16, and the result to int8. */
void driftlet_vector_scale(int16_t *out, const int16_t *x, const int16_t *centre, const int16_t *gain, uint32_t count);

/* out = a - b, saturated to int16. Returns the sum of `out`. */
int32_t driftlet_vector_subtract(int16_t *out, const int16_t *a, const int16_t *b, uint32_t count);

/* The sum of products, modulo 2^32. */
int32_t driftlet_vector_dot(const int16_t *a, const int16_t *b, uint32_t count);

/* mean += (x - mean + dither) >> bits, with x - mean saturated to int16, and dither below 2^bits. */
void driftlet_vector_follow(int16_t *mean, const int16_t *x, uint32_t bits, int32_t dither, uint32_t count);

/* x = 16 * clip(x - common), for int8 values. Returns the squared length of x - common before the clip. */
uint32_t driftlet_vector_clip(int16_t *x, const int16_t *common, uint32_t count);

#endif
