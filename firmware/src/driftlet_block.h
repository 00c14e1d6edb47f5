/* Gets a 4-aligned block of one channel's readings ready for the FFT. */
#ifndef DRIFTLET_BLOCK_H
#define DRIFTLET_BLOCK_H

#include <stdint.h>

typedef struct driftlet_moments {
    int32_t sum;
    uint32_t squares_low, squares_high;
} driftlet_moments_t;

/* Copies `count` readings that lie `stride` apart. */
void driftlet_block_gather(int16_t *block, uint32_t count, const int16_t *readings, uint32_t stride);

/* `count` is at most 1,024. */
driftlet_moments_t driftlet_block_moments(const int16_t *block, uint32_t count);

/* Each reading becomes (reading * gain >> 16) + offset. Only the result has to fit in 16 bits. */
void driftlet_block_scale(int16_t *block, uint32_t count, uint32_t gain, uint32_t offset);

/* Multiplies the first `edge` readings by `taper`, in Q15, and the last by its mirror image. */
void driftlet_block_taper(int16_t *block, uint32_t count, const int16_t *taper, uint32_t edge);

#endif
