/* Constant tables. tools/make_tables.py writes them. */
#ifndef DRIFTLET_TABLES_H
#define DRIFTLET_TABLES_H

#include <stdint.h>

/* For each group g of an FFT pass: w, w^2 and w^3 as complex numbers in Q15, where w = exp(-i pi/2 * f), and f is g's
 * bits mirrored behind the binary point. */
typedef union driftlet_twiddles {
    int16_t halves[192 * 6];
    uint32_t alignment;
} driftlet_twiddles_t;
extern const driftlet_twiddles_t driftlet_twiddles;

/* log2(1 + i / 256) in Q15. */
extern const uint16_t driftlet_logarithms[257];

/* 2^(i / 8) in Q15. */
extern const uint16_t driftlet_powers[8];

#endif
