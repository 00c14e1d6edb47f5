#include "driftlet_health.h"

#define PROBES 24
#define LEAST_AT_RAIL 4 /* fewer equal readings are chance, even in the shortest window */

static bool stuck(const int16_t *readings, uint32_t count, uint32_t stride) {
    for (uint32_t i = 1; i < count; i++) {
        if (readings[i * stride] != readings[0]) {
            return false;
        }
    }
    return true;
}

/* How many readings sit at a rail: of all, or of a few probes. */
static uint32_t count_at_rails(const int16_t *readings, uint32_t count, uint32_t stride, uint32_t span, bool all) {
    int32_t low = readings[0], high = low;
    uint32_t lows = 1, highs = 1;
    for (uint32_t i = 1; i < (all ? count : PROBES); i++) {
        /* Steps of the golden ratio fall in step with no vibration. */
        int32_t value = readings[(all ? i : (i * 40503 & 0xffff) * count >> 16) * stride];
        if (value >= high) {
            highs = value == high ? highs + 1 : 1;
            high = value;
        }
        if (value <= low) {
            lows = value == low ? lows + 1 : 1;
            low = value;
        }
    }
    bool wide = (uint32_t)(high - low) >= span;
    return (wide || high == INT16_MAX ? highs : 0) + (wide || low <= -INT16_MAX ? lows : 0);
}

/* A quarter of the readings are at the rails. A few probes spare nearly every good window the full count. */
static bool saturated(const int16_t *readings, uint32_t count, uint32_t stride, uint32_t span) {
    if (count > 2 * PROBES && count_at_rails(readings, count, stride, span, false) < LEAST_AT_RAIL) {
        return false;
    }
    return count_at_rails(readings, count, stride, span, true) >= count / 4 + LEAST_AT_RAIL;
}

driftlet_fault_t driftlet_health_check(const driftlet_checks_t *checks, const int16_t *readings, uint32_t count,
                                       uint32_t stride) {
    if (checks->stuck && stuck(readings, count, stride)) {
        return DRIFTLET_FAULT_STUCK;
    }
    if (checks->span && saturated(readings, count, stride, checks->span)) {
        return DRIFTLET_FAULT_SATURATED;
    }
    return DRIFTLET_FAULT_NONE;
}
