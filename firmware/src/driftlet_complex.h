/* Complex numbers stored as two halfwords, real part first. */
#ifndef DRIFTLET_COMPLEX_H
#define DRIFTLET_COMPLEX_H

#include "driftlet_integer.h"

/* Only the low 16 bits of a sum count: storing it drops the rest. */
typedef struct {
    int32_t re, im;
} complex_t;

DRIFTLET_INLINE complex_t complex_load(const int16_t *from) {
    return (complex_t){from[0], from[1]};
}

DRIFTLET_INLINE void complex_store(int16_t *to, complex_t a) {
    to[0] = (int16_t)a.re;
    to[1] = (int16_t)a.im;
}

DRIFTLET_INLINE complex_t complex_add(complex_t a, complex_t b) {
    return (complex_t){a.re + b.re, a.im + b.im};
}

DRIFTLET_INLINE complex_t complex_subtract(complex_t a, complex_t b) {
    return (complex_t){a.re - b.re, a.im - b.im};
}

/* a + ib */
DRIFTLET_INLINE complex_t complex_add_i(complex_t a, complex_t b) {
    return (complex_t){a.re - b.im, a.im + b.re};
}

/* a - ib */
DRIFTLET_INLINE complex_t complex_subtract_i(complex_t a, complex_t b) {
    return (complex_t){a.re + b.im, a.im - b.re};
}

DRIFTLET_INLINE complex_t complex_halve(complex_t a) {
    return (complex_t){a.re >> 1, a.im >> 1};
}

/* a * b / 2^shift, rounded. */
DRIFTLET_INLINE complex_t complex_multiply(complex_t a, complex_t b, int shift) {
    int32_t half = 1 << (shift - 1);
    return (complex_t){(a.re * b.re - a.im * b.im + half) >> shift, (a.re * b.im + a.im * b.re + half) >> shift};
}

#endif
