/* The readings are taken in pairs, as complex numbers. Each pass splits every group of them into four; a group has one
 * set of twiddles, whatever the size of the transform. The bins come out in bit-reversed order, and stay in it.
 * Strides and sizes count halfwords. */
#include "driftlet_fft.h"

#include "driftlet_complex.h"
#include "driftlet_dsp.h"
#include "driftlet_tables.h"

DRIFTLET_INLINE void add_energy(uint32_t *energy, complex_t bin) {
    *energy += (uint32_t)bin.re * (uint32_t)bin.re + (uint32_t)bin.im * (uint32_t)bin.im;
}

/* Adds two bins of the real signal's spectrum, from two that mirror each other in the complex one. With `across`, the
 * twiddle that they need is -i times `twiddle`. */
DRIFTLET_INLINE void add_two_bins(const int16_t *bin, const int16_t *mirror, complex_t twiddle, bool across,
                                  const uint8_t *bands, uint32_t *energies) {
    complex_t a = complex_load(bin), b = complex_load(mirror);
    complex_t even = complex_halve((complex_t){a.re + b.re, a.im - b.im});
    complex_t odd = complex_multiply(complex_halve((complex_t){a.re - b.re, a.im + b.im}), twiddle, 15);
    add_energy(&energies[bands[0]], across ? complex_subtract(even, odd) : complex_subtract_i(even, odd));
    add_energy(&energies[bands[1]], across ? complex_add(even, odd) : complex_add_i(even, odd));
}

#if DRIFTLET_DSP
#define first_pass_of_two driftlet_dsp_first_pass_of_two
#define first_pass_of_four driftlet_dsp_first_pass_of_four
#define pass driftlet_dsp_pass
#define last_pass driftlet_dsp_last_pass
#define add_octaves driftlet_dsp_add_octaves
#else

DRIFTLET_INLINE void butterfly(int16_t *at, size_t stride, complex_t a, complex_t b, complex_t c, complex_t d) {
    complex_t even = complex_add(a, c), even_difference = complex_subtract(a, c);
    complex_t odd = complex_add(b, d), odd_difference = complex_subtract(b, d);
    complex_store(at, complex_add(even, odd));
    complex_store(at + stride, complex_subtract(even, odd));
    complex_store(at + 2 * stride, complex_subtract_i(even_difference, odd_difference));
    complex_store(at + 3 * stride, complex_add_i(even_difference, odd_difference));
}

/* Halves the inputs as it turns them, which keeps their energy. */
DRIFTLET_INLINE void turned_butterfly(int16_t *at, size_t stride, const int16_t *first, const int16_t *higher) {
    complex_t b = complex_multiply(complex_load(at + stride), complex_load(first), 16);
    complex_t d = complex_multiply(complex_load(at + 3 * stride), complex_load(higher + 2), 16);
    complex_t c = complex_multiply(complex_load(at + 2 * stride), complex_load(higher), 16);
    butterfly(at, stride, complex_halve(complex_load(at)), b, c, d);
}

DRIFTLET_NOINLINE void first_pass_of_two(int16_t *at, size_t stride) {
    for (const int16_t *end = at + stride; at != end; at += 2) {
        complex_t a = complex_load(at), b = complex_load(at + stride);
        complex_store(at, complex_add(a, b));
        complex_store(at + stride, complex_subtract(a, b));
    }
}

DRIFTLET_NOINLINE void first_pass_of_four(int16_t *at, size_t stride) {
    for (const int16_t *end = at + stride; at != end; at += 2) {
        butterfly(at, stride, complex_load(at), complex_load(at + stride), complex_load(at + 2 * stride),
                  complex_load(at + 3 * stride));
    }
}

DRIFTLET_INLINE void fixed_pass(int16_t *at, const int16_t *end, size_t stride, const driftlet_twiddles_t *twiddles) {
    const int16_t *first = twiddles->first, *higher = twiddles->higher;
    do {
        const int16_t *stop = at + stride;
        do {
            turned_butterfly(at, stride, first, higher);
            at += 2;
        } while (at != stop);
        at += 3 * stride;
        first += 2;
        higher += 4;
    } while (at != end);
}

/* A constant stride frees the registers that addresses would take. */
DRIFTLET_NOINLINE void pass(int16_t *at, const int16_t *end, size_t stride, const driftlet_twiddles_t *twiddles) {
    if (stride == 8) {
        fixed_pass(at, end, 8, twiddles);
    } else if (stride == 32) {
        fixed_pass(at, end, 32, twiddles);
    } else {
        fixed_pass(at, end, 128, twiddles);
    }
}

DRIFTLET_NOINLINE void last_pass(int16_t *at, const int16_t *end, const driftlet_twiddles_t *twiddles) {
    fixed_pass(at, end, 2, twiddles);
}

/* In bit-reversed order, a bin and its mirror lie at opposite ends of one octave of positions. */
DRIFTLET_NOINLINE void add_octaves(const int16_t *block, size_t size, const uint8_t *bands, uint32_t *energies,
                                   const int16_t *twiddles) {
    for (size_t octave = 8; octave != size; octave *= 2) {
        const int16_t *at = block + octave, *mirror = at + octave, *twiddle = twiddles + octave / 2;
        do {
            complex_t w = complex_load(twiddle);
            mirror -= 4;
            add_two_bins(at, mirror + 2, w, false, bands, energies);
            add_two_bins(at + 2, mirror, w, true, bands + 2, energies);
            at += 4;
            bands += 4;
            twiddle += 2;
        } while (at != mirror);
    }
}
#endif

void driftlet_fft_bands(int16_t *block, uint32_t order, const uint8_t *bands, uint32_t *energies) {
    const driftlet_twiddles_t *twiddles = &driftlet_twiddles;
    uint32_t size = 1U << order;
    uint32_t stride = size >> DRIFTLET_FFT_GAIN(order);
    if (order & 1) {
        first_pass_of_four(block, stride);
    } else {
        first_pass_of_two(block, stride);
    }
    for (stride /= 4; stride > 2; stride /= 4) {
        pass(block, block + size, stride, twiddles);
    }
    last_pass(block, block + size, twiddles);

    uint32_t highest = (uint32_t)(block[0] - block[1]);
    energies[bands[0]] += highest * highest >> 1;
    add_energy(&energies[bands[1]], complex_load(block + 2));
    add_two_bins(block + 4, block + 6, complex_load(twiddles->first + 2), false, bands + 2, energies);
    add_octaves(block, size, bands + 4, energies, twiddles->first);
}
