#include "driftlet_block.h"

driftlet_moments_t driftlet_block_moments(const int16_t *block, uint32_t count) {
    driftlet_moments_t moments = {0, 0};
    for (uint32_t i = 0; i < count; i++) {
        moments.sum += block[i];
        moments.squares += (uint32_t)(block[i] * block[i]);
    }
    return moments;
}

void driftlet_block_scale(int16_t *block, uint32_t count, uint32_t gain, uint32_t offset) {
    for (uint32_t i = 0; i < count; i++) {
        block[i] = (int16_t)(((uint32_t)block[i] * gain >> 16) + offset);
    }
}

void driftlet_block_taper(int16_t *block, uint32_t count, const int16_t *taper, uint32_t edge) {
    for (uint32_t i = 0; i < edge; i++) {
        block[i] = (int16_t)((block[i] * taper[i] + 0x4000) >> 15);
        block[count - 1 - i] = (int16_t)((block[count - 1 - i] * taper[i] + 0x4000) >> 15);
    }
}
