/* Real factors on integers. */
#ifndef DRIFTLET_FACTOR_H
#define DRIFTLET_FACTOR_H

#include <stdbool.h>
#include <stdint.h>

/* A positive factor: multiplier * 2^(shift - 31). */
typedef struct driftlet_factor {
    int32_t multiplier; /* not negative */
    int32_t shift;      /* -31 to 30 */
} driftlet_factor_t;

bool driftlet_factor_valid(const driftlet_factor_t *factor);

/* `value` times `factor`, rounded twice as TensorFlow Lite Micro does it, and kept from `low` to `high`. */
int32_t driftlet_rescale(int32_t value, const driftlet_factor_t *factor, int32_t low, int32_t high);

#endif
