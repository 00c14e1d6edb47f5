/* The inner loops for Cortex-M4, M7 and M33. Each gives the same bits as the portable loop that it stands in for.
 *
 * They are whole functions in assembly, because they need all 14 registers and load-multiple instructions, under any
 * compiler flags. */
#ifndef DRIFTLET_DSP_H
#define DRIFTLET_DSP_H

#include "driftlet_block.h"
#include "driftlet_layer.h"
#include "driftlet_tables.h"

#if DRIFTLET_DSP

#define DRIFTLET_ASSEMBLY __attribute__((naked, noinline, no_instrument_function))
#define DRIFTLET_IN_REGISTER __attribute__((unused))

/* Runs a plain layer, and returns its end. */
const driftlet_layer_t *driftlet_dsp_layer(const driftlet_layer_t *layer, const int16_t *input, int16_t *output);

/* Adds to `sums` the products of `count` inputs, a multiple of 8, with the pairs' low bytes and with the pairs. */
void driftlet_dsp_products(uint32_t sums[2], const int16_t *pairs, const int16_t *input, uint32_t count);

/* `count` is a multiple of 16, and not 0. */
void driftlet_dsp_moments(const int16_t *block, uint32_t count, driftlet_moments_t *moments);
void driftlet_dsp_scale(int16_t *block, uint32_t count, uint32_t gain, uint32_t offset);

/* `count` and `edge` are even, and not 0. */
void driftlet_dsp_taper(int16_t *block, uint32_t count, const int16_t *taper, uint32_t edge);

/* The steps of driftlet_fft.c. */
void driftlet_dsp_first_pass_of_two(int16_t *block, uint32_t stride);
void driftlet_dsp_first_pass_of_four(int16_t *block, uint32_t stride);
void driftlet_dsp_pass(int16_t *block, const int16_t *end, uint32_t stride, const driftlet_twiddles_t *twiddles);
void driftlet_dsp_last_pass(int16_t *block, const int16_t *end, const driftlet_twiddles_t *twiddles);
void driftlet_dsp_add_octaves(const int16_t *block, uint32_t size, const uint8_t *bands, uint32_t *energies,
                              const int16_t *twiddles);

#endif
#endif
