#include "driftlet_block.h"

#include "driftlet_dsp.h"

/* Whole chunks of readings take a fast loop, and the rest a plain one. */
#if DRIFTLET_DSP
#define CHUNK 16U
#define chunk_moments driftlet_dsp_moments
#define chunk_scale driftlet_dsp_scale
#else
#define CHUNK 8U
#endif

DRIFTLET_INLINE int16_t scaled(int16_t reading, uint32_t gain, uint32_t offset) {
    return (int16_t)(((uint32_t)reading * gain >> 16) + offset);
}

#if !DRIFTLET_DSP
static void chunk_moments(const int16_t *block, uint32_t count, driftlet_moments_t *moments) {
    /* The squares are summed modulo 2^32, and once more roughly, which restores what that lost. */
    int32_t sum = 0;
    uint32_t exact = 0, rough = 0;
    for (const int16_t *end = block + count; block != end; block += CHUNK) {
        DRIFTLET_UNROLL
        for (size_t i = 0; i < CHUNK; i += 2) {
            uint32_t squares = (uint32_t)(block[i] * block[i]) + (uint32_t)(block[i + 1] * block[i + 1]);
            sum += block[i] + block[i + 1];
            exact += squares;
            rough += squares >> 16;
            DRIFTLET_SETTLE(sum, exact);
        }
    }
    *moments = (driftlet_moments_t){sum, exact, (rough >> 16) + (exact < rough << 16)};
}

static void chunk_scale(int16_t *block, uint32_t count, uint32_t gain, uint32_t offset) {
    for (const int16_t *end = block + count; block != end; block += CHUNK) {
        DRIFTLET_UNROLL
        for (size_t i = 0; i < CHUNK; i++) {
            block[i] = scaled(block[i], gain, offset);
        }
    }
}
#endif

void driftlet_block_gather(int16_t *block, uint32_t count, const int16_t *readings, uint32_t stride) {
    const int16_t *end = block + count;
    for (; end - block > 4; block += 4, readings += 4 * stride) {
        block[0] = readings[0];
        block[1] = readings[stride];
        block[2] = readings[2 * stride];
        block[3] = readings[3 * stride];
    }
    for (size_t at = 0; block != end; at += stride) {
        *block++ = readings[at];
    }
}

driftlet_moments_t driftlet_block_moments(const int16_t *block, uint32_t count) {
    driftlet_moments_t moments = {0, 0, 0};
    uint32_t whole = count & ~(CHUNK - 1);
    if (whole) {
        chunk_moments(block, whole, &moments);
    }
    for (uint32_t i = whole; i < count; i++) {
        uint32_t square = (uint32_t)(block[i] * block[i]);
        moments.sum += block[i];
        moments.squares_low += square;
        moments.squares_high += moments.squares_low < square;
    }
    return moments;
}

void driftlet_block_scale(int16_t *block, uint32_t count, uint32_t gain, uint32_t offset) {
    uint32_t whole = count & ~(CHUNK - 1);
    if (whole) {
        chunk_scale(block, whole, gain, offset);
    }
    for (uint32_t i = whole; i < count; i++) {
        block[i] = scaled(block[i], gain, offset);
    }
}

void driftlet_block_taper(int16_t *block, uint32_t count, const int16_t *taper, uint32_t edge) {
#if DRIFTLET_DSP
    if (edge > 1 && !(count & 1)) {
        uint32_t whole = edge & ~1U;
        driftlet_dsp_taper(block, count, taper, whole);
        block += whole;
        taper += whole;
        count -= 2 * whole;
        edge -= whole;
    }
#endif
    int16_t *last = block + count;
    for (const int16_t *end = taper + edge; taper != end; block++) {
        int32_t factor = *taper++;
        last--;
        *block = (int16_t)((*block * factor + 0x4000) >> 15);
        *last = (int16_t)((*last * factor + 0x4000) >> 15);
    }
}
