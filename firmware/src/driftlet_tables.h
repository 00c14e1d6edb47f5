/* Constant tables. tools/make_tables.py writes them. */
#ifndef DRIFTLET_TABLES_H
#define DRIFTLET_TABLES_H

#include <stdint.h>

#define DRIFTLET_TWIDDLE_GROUPS 128

/* Complex numbers in Q15. Let w(g) = exp(-i pi/2 * f), where f is g's bits mirrored behind the binary point. First come
 * w, w^2 and w^3 for each group g, then w alone for as many more. */
typedef union driftlet_twiddles {
    int16_t halves[DRIFTLET_TWIDDLE_GROUPS * 8];
    uint32_t alignment;
} driftlet_twiddles_t;
extern const driftlet_twiddles_t driftlet_twiddles;

/* log2(1 + i / 256) in Q15. */
extern const uint16_t driftlet_logarithms[257];

/* 2^(i / 8) in Q15. */
extern const uint16_t driftlet_powers[8];

#endif
