/* Complex numbers stored as two halfwords, real part first. Both versions give the same bits for any input. */
#ifndef DRIFTLET_COMPLEX_H
#define DRIFTLET_COMPLEX_H

#include "driftlet_integer.h"

/* Only the low 16 bits of a sum count: storing it drops the rest. */
typedef struct complex {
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

/* a * w / 2, for a twiddle w in Q15. */
DRIFTLET_INLINE complex_t complex_turn(complex_t a, complex_t w) {
    return (complex_t){(a.re * w.re - a.im * w.im + 0x8000) >> 16, (a.re * w.im + a.im * w.re + 0x8000) >> 16};
}

/* Two bins of a real signal's spectrum, from the bins `a` and `b` that mirror each other in its half-size FFT. */
DRIFTLET_INLINE void complex_untangle(complex_t *a, complex_t *b, complex_t w) {
    complex_t even = {(a->re + b->re) >> 1, (a->im - b->im) >> 1};
    complex_t odd = {(a->re - b->re) >> 1, (a->im + b->im) >> 1};
    odd = (complex_t){(odd.re * w.re - odd.im * w.im + 0x8000) >> 15, (odd.re * w.im + odd.im * w.re + 0x8000) >> 15};
    *a = complex_subtract_i(even, odd);
    *b = complex_add_i(even, odd);
}

/* sum + |a|^2 */
DRIFTLET_INLINE uint32_t complex_add_energy(uint32_t sum, complex_t a) {
    return sum + (uint32_t)a.re * (uint32_t)a.re + (uint32_t)a.im * (uint32_t)a.im;
}

#endif
