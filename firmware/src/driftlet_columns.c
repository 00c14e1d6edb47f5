#include "driftlet_columns.h"

#define LIMIT (1 << 30)

bool driftlet_columns_valid(const driftlet_column_t *columns, uint32_t count, uint32_t left_out) {
    for (const driftlet_column_t *column = columns; column != columns + count; column++) {
        if (column->offset <= -LIMIT || column->offset >= LIMIT || !driftlet_factor_valid(&column->gain) ||
            column->form / 2U > left_out) {
            return false;
        }
    }
    return true;
}

int16_t driftlet_column_scale(const driftlet_column_t *column, int32_t value) {
    return (int16_t)driftlet_rescale(value - column->offset, &column->gain, -INT16_MAX, INT16_MAX);
}

/* mantissa * 2^exponent, or LIMIT if that is less. The mantissa has 24 bits. */
static uint32_t to_integer(uint32_t mantissa, int32_t exponent) {
    if (exponent > 6) {
        return LIMIT;
    }
    return exponent < -25 ? 0 : (mantissa << 6) >> (6 - exponent);
}

/* log2(1 + mantissa * 2^exponent) in Q14. */
static uint32_t to_logarithm(uint32_t mantissa, int32_t exponent) {
    int32_t point = driftlet_clamp(6 - exponent, -INT16_MAX, 30); /* as many fraction bits as fit */
    uint32_t value = to_integer(mantissa, exponent + point) + (point >= 0 ? 1U << point : 0);
    return (uint32_t)driftlet_clamp(driftlet_log2(value, -point * (1 << DRIFTLET_LOG_BITS)), 0, LIMIT);
}

driftlet_health_t driftlet_columns_run(const driftlet_column_t *columns, uint32_t count, const driftlet_word_t *row,
                                       int16_t *features) {
    driftlet_health_t health = {DRIFTLET_FAULT_NONE, 0};
    while (count--) {
        const driftlet_column_t *column = &columns[count];
        uint32_t place = count + column->form / 2U, bits = row[place];
        int32_t exponent = (int32_t)(bits >> 23 & 255);
        if (exponent == 255) {
            health = (driftlet_health_t){DRIFTLET_FAULT_MISSING, (uint16_t)place};
            features[count] = 0;
            continue;
        }
        uint32_t size = 0; /* subnormal numbers count as zero */
        if (exponent) {
            uint32_t mantissa = (bits & 0x7fffff) | 0x800000;
            exponent += column->exponent - 150;
            size = column->form & 1 ? to_logarithm(mantissa, exponent) : to_integer(mantissa, exponent);
        }
        features[count] = driftlet_column_scale(column, bits >> 31 ? -(int32_t)size : (int32_t)size);
    }
    return health;
}
