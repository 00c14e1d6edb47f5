/* Prints a CRC of what driftlet_vector.h's functions make of random vectors, many of them at their limits. */
#include "driftlet_crc.h"
#include "driftlet_vector.h"
#include "port.h"

static uint32_t state = 1;

static uint32_t draw(void) {
    state = state * 1664525U + 1013904223U;
    return state >> 16;
}

static void fill(int16_t *vector, uint32_t count, uint32_t shift) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t kind = draw() & 15;
        vector[i] = (int16_t)((kind == 0 ? INT16_MIN : kind == 1 ? INT16_MAX : (int16_t)draw()) >> shift);
    }
}

int main(void) {
    static int16_t __attribute__((aligned(4))) a[64], b[64], gain[64], out[64];
    for (uint32_t round = 0; round < 300; round++) {
        uint32_t count = 8 + 8 * (draw() & 7), bits = draw() & 7, shift = draw() & 7;
        fill(a, count, shift);
        fill(b, count, shift);
        fill(gain, count, draw() & 7);
        driftlet_vector_scale(out, a, b, gain, count);
        port_report("scale", driftlet_crc(0, out, sizeof out));
        uint32_t sum = (uint32_t)driftlet_vector_subtract(out, a, b, count);
        port_report("subtract", driftlet_crc(sum, out, sizeof out));
        port_report("dot", (uint32_t)driftlet_vector_dot(a, b, count));
        driftlet_vector_follow(a, b, bits, (int32_t)(draw() & ((1U << bits) - 1)), count);
        port_report("follow", driftlet_crc(0, a, sizeof a));
        fill(b, count, 8 + shift / 2);
        port_report("energy", driftlet_vector_clip(out, b, count));
        port_report("clip", driftlet_crc(0, out, sizeof out));
    }
    return 0;
}
