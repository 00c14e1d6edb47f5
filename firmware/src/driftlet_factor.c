#include "driftlet_factor.h"

#include "driftlet_integer.h"

bool driftlet_factor_valid(const driftlet_factor_t *factor) {
    return factor->multiplier >= 0 && factor->shift >= -31 && factor->shift <= 30;
}

int32_t driftlet_rescale(int32_t value, const driftlet_factor_t *factor, int32_t low, int32_t high) {
    if (factor->shift > 0) {
        value = (int32_t)((uint32_t)value << factor->shift);
    }
    value = (int32_t)((driftlet_multiply(value, factor->multiplier) + (1 << 30)) >> 31);
    if (factor->shift < 0) {
        value = (((value + (value >> 31)) >> (-factor->shift - 1)) + 1) >> 1;
    }
    return driftlet_clamp(value, low, high);
}
