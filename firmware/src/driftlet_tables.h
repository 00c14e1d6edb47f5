/* Constant tables. tools/make_tables.py writes them. */
#ifndef DRIFTLET_TABLES_H
#define DRIFTLET_TABLES_H

#include <stdint.h>

/* Complex numbers in Q15. Group g of an FFT pass has w = exp(-i pi/2 * f), where f is g's bits mirrored behind the
 * binary point. */
typedef struct driftlet_twiddles {
    uint32_t alignment;
    int16_t first[192 * 2];  /* w; the real signal's spectrum takes more of these than the passes do */
    int16_t higher[128 * 4]; /* w^2 and w^3 */
} driftlet_twiddles_t;
extern const driftlet_twiddles_t driftlet_twiddles;

/* 2^(i / 8) in Q15. */
extern const uint16_t driftlet_powers[8];

#endif
