/* The readings are taken in pairs, as complex numbers. Each pass splits every group of them into four; a group has one
 * set of twiddles, whatever the size of the transform. The bins come out in bit-reversed order, and stay in it. */
#include "driftlet_fft.h"

#include "driftlet_complex.h"
#include "driftlet_tables.h"

DRIFTLET_INLINE void butterfly(int16_t *at, uint32_t stride, complex_t a, complex_t b, complex_t c, complex_t d) {
    complex_t even = complex_add(a, c), even_difference = complex_subtract(a, c);
    complex_t odd = complex_add(b, d), odd_difference = complex_subtract(b, d);
    complex_store(at, complex_add(even, odd));
    complex_store(at + stride, complex_subtract(even, odd));
    complex_store(at + 2 * stride, complex_subtract_i(even_difference, odd_difference));
    complex_store(at + 3 * stride, complex_add_i(even_difference, odd_difference));
}

static void first_pass_of_two(int16_t *at, uint32_t stride) {
    for (const int16_t *end = at + stride; at != end; at += 2) {
        complex_t a = complex_load(at), b = complex_load(at + stride);
        complex_store(at, complex_add(a, b));
        complex_store(at + stride, complex_subtract(a, b));
    }
}

static void first_pass_of_four(int16_t *at, uint32_t stride) {
    for (const int16_t *end = at + stride; at != end; at += 2) {
        butterfly(at, stride, complex_load(at), complex_load(at + stride), complex_load(at + 2 * stride),
                  complex_load(at + 3 * stride));
    }
}

static void pass(int16_t *at, const int16_t *end, uint32_t stride) {
    for (const int16_t *twiddles = driftlet_twiddles.halves; at != end; at += 3 * stride, twiddles += 6) {
        complex_t w1 = complex_load(twiddles), w2 = complex_load(twiddles + 2), w3 = complex_load(twiddles + 4);
        for (const int16_t *stop = at + stride; at != stop; at += 2) {
            butterfly(at, stride, complex_halve(complex_load(at)), complex_turn(complex_load(at + stride), w1),
                      complex_turn(complex_load(at + 2 * stride), w2), complex_turn(complex_load(at + 3 * stride), w3));
        }
    }
}

/* In bit-reversed order, a bin and its mirror lie at opposite ends of one octave of positions. */
static void add_energies(const int16_t *block, uint32_t size, const uint8_t *bands, uint32_t *energies) {
    uint32_t highest = (uint32_t)(block[0] - block[1]);
    energies[*bands++] += highest * highest >> 1;
    energies[*bands] = complex_add_energy(energies[*bands], complex_load(block + 2));
    bands++;
    const int16_t *twiddle = driftlet_twiddles.halves + 6;
    uint32_t step = 6;
    for (uint32_t octave = 4; octave < size; octave *= 2) {
        if (octave == DRIFTLET_TWIDDLE_GROUPS * 4) {
            step = 2;
        }
        const int16_t *mirror = block + 2 * octave - 2;
        for (const int16_t *at = block + octave; at != block + 2 * octave; at += 4, mirror -= 4, twiddle += step) {
            complex_t a = complex_load(at), b = complex_load(mirror);
            complex_untangle(&a, &b, complex_load(twiddle));
            uint32_t *first = &energies[*bands++], *second = &energies[*bands++];
            *first = complex_add_energy(*first, a);
            *second = complex_add_energy(*second, b);
        }
    }
}

void driftlet_fft_bands(int16_t *block, uint32_t order, const uint8_t *bands, uint32_t *energies) {
    uint32_t size = 1U << order;
    uint32_t stride = size >> DRIFTLET_FFT_GAIN(order);
    if (order & 1) {
        first_pass_of_four(block, stride);
    } else {
        first_pass_of_two(block, stride);
    }
    while (stride > 2) {
        stride /= 4;
        pass(block, block + size, stride);
    }
    add_energies(block, size, bands, energies);
}
