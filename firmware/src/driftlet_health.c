#include "driftlet_health.h"

#define PROBES 24
#define GOLDEN_STEP 40503 /* the golden ratio falls in step with no vibration */
#define LEAST_AT_RAIL 4   /* fewer equal readings are chance, even in the shortest window */

static bool stuck(const int16_t *readings, uint32_t count, uint32_t stride) {
    for (uint32_t i = 1; i < count; i++) {
        if (readings[i * stride] != readings[0]) {
            return false;
        }
    }
    return true;
}

/* How many of `probes` readings sit at a rail. Probe i is reading (i * step mod 2^16) * range / 2^16. */
static uint32_t count_at_rails(const int16_t *readings, uint32_t stride, uint32_t span, uint32_t probes, uint32_t step,
                               uint32_t range) {
    int32_t low = readings[0], high = low;
    uint32_t lows = 1, highs = 1;
    uint32_t phase = 0;
    probes--;
    do {
        phase += step;
        int32_t value = readings[((phase & 0xffff) * range >> 16) * stride];
        if (value > low && value < high) {
            continue;
        }
        if (value >= high) {
            highs = value == high ? highs + 1 : 1;
            high = value;
        }
        if (value <= low) {
            lows = value == low ? lows + 1 : 1;
            low = value;
        }
    } while (--probes);
    bool wide = (uint32_t)(high - low) >= span;
    return (wide || high == INT16_MAX ? highs : 0) + (wide || low <= -INT16_MAX ? lows : 0);
}

/* A quarter of the readings are at the rails. A few probes spare nearly every good window the full count. */
static bool saturated(const int16_t *readings, uint32_t count, uint32_t stride, uint32_t span) {
    if (count > 2 * PROBES && count_at_rails(readings, stride, span, PROBES, GOLDEN_STEP, count) < LEAST_AT_RAIL) {
        return false;
    }
    return count_at_rails(readings, stride, span, count, 1, 1U << 16) >= count / 4 + LEAST_AT_RAIL;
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
