/* The energy in each band of a real signal, by a 16-bit FFT in place.
 *
 * Only the first pass has a gain; each later one keeps the block's energy as it is. No value can be larger than the
 * whole block's norm, so one block exponent, chosen from the energy beforehand, rules out overflow in every pass. */
#ifndef DRIFTLET_FFT_H
#define DRIFTLET_FFT_H

#include <stdint.h>

#define DRIFTLET_FFT_MIN_ORDER 4
#define DRIFTLET_FFT_MAX_ORDER 10

/* Log2 of the factor by which a transform of 2^order readings multiplies their energy. */
#define DRIFTLET_FFT_GAIN(order) (1 + ((order)&1))

/* Adds the energy of each of the bins 1 to 2^order / 2 to `energies[bands[i]]`, and overwrites the 4-aligned `block`.
 * `bands` is in the order in which the bins come out, which `driftlet.model.features` knows. The block's energy times
 * the gain must be under 32,700^2. */
void driftlet_fft_bands(int16_t *block, uint32_t order, const uint8_t *bands, uint32_t *energies);

#endif
