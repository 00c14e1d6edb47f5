#include "driftlet_signal.h"

#include "driftlet_block.h"
#include "driftlet_columns.h"
#include "driftlet_fft.h"
#include "driftlet_health.h"
#include "driftlet_tables.h"

/* A block's exponent is log2 of the factor on its energy, in quarters. So fine a step keeps the FFT's rounding noise
 * from jumping when a machine's level crosses a power of two. */
#define MAX_EXPONENT 48
/* Log2 of the most energy that the FFT takes, less a margin for rounding. */
#define FULL_SCALE ((30 << DRIFTLET_LOG_BITS) - 300)
#define TO_Q8 (DRIFTLET_LOG_BITS - 8)

typedef struct tables {
    const driftlet_checks_t *checks;
    const driftlet_column_t *means;
    const int16_t *taper;
    const uint16_t *widths;
    const uint8_t *band_of_bin;
} tables_t;

static uint32_t mean_count(const driftlet_signal_t *signal) {
    return signal->features.flags & DRIFTLET_FEATURES_MEANS ? signal->features.channels : 0;
}

DRIFTLET_INLINE tables_t find_tables(const driftlet_signal_t *signal) {
    tables_t tables;
    tables.checks = (const driftlet_checks_t *)(signal + 1);
    tables.means = (const driftlet_column_t *)(tables.checks + signal->features.channels);
    tables.taper = (const int16_t *)(tables.means + mean_count(signal));
    tables.widths = (const uint16_t *)(tables.taper + signal->edge);
    tables.band_of_bin = (const uint8_t *)(tables.widths + signal->bands);
    return tables;
}

static uint32_t trims_offset(const driftlet_signal_t *signal) {
    uint32_t size = sizeof *signal + signal->features.channels * sizeof(driftlet_checks_t) +
                    mean_count(signal) * sizeof(driftlet_column_t) + 2U * (signal->edge + signal->bands) +
                    (1U << signal->order >> 1);
    return (size + 3) & ~3U;
}

const driftlet_trim_t *driftlet_signal_trims(const driftlet_signal_t *signal) {
    bool trimmed = signal->features.flags & DRIFTLET_FEATURES_TRIMS;
    return trimmed ? (const driftlet_trim_t *)((const uint8_t *)signal + trims_offset(signal)) : NULL;
}

bool driftlet_signal_valid(const driftlet_signal_t *signal, uint32_t size) {
    const driftlet_features_t *features = &signal->features;
    if (size < sizeof *signal || signal->order < DRIFTLET_FFT_MIN_ORDER || signal->order > DRIFTLET_FFT_MAX_ORDER ||
        features->readings > DRIFTLET_MAX_READINGS ||
        features->flags > (DRIFTLET_FEATURES_MEANS | DRIFTLET_FEATURES_TRIMS) || !signal->bands || signal->length < 8 ||
        signal->length > 1U << signal->order || signal->edge > signal->length / 2 || signal->segments - 1U > 255 ||
        (signal->segments - 1U) * signal->hop + signal->length > features->readings ||
        features->count != features->channels * signal->bands + mean_count(signal)) {
        return false;
    }
    uint32_t bins = 1U << signal->order >> 1;
    uint32_t trims = features->flags & DRIFTLET_FEATURES_TRIMS ? features->channels : 0;
    if (size != trims_offset(signal) + trims * sizeof(driftlet_trim_t)) {
        return false;
    }
    tables_t tables = find_tables(signal);
    for (uint32_t bin = 0; bin < bins; bin++) {
        if (tables.band_of_bin[bin] > signal->bands) {
            return false;
        }
    }
    for (uint32_t band = 0; band < signal->bands; band++) {
        if (!tables.widths[band]) {
            return false;
        }
    }
    return driftlet_columns_valid(tables.means, mean_count(signal), 0);
}

/* The buffer holds the window, the FFT's block, an energy for each band one for unused bins and three to spare, and, if
 * there are several segments, two words a band for their total. The block is the window itself where that is one
 * segment. */
static uint32_t block_offset(const driftlet_signal_t *signal) {
    uint32_t readings = signal->features.readings * signal->features.channels;
    return readings == signal->length && signal->segments == 1 ? 0 : (2 * readings + 3) & ~3U;
}

static uint32_t energy_count(const driftlet_signal_t *signal) {
    return signal->bands + 4U;
}

uint32_t driftlet_signal_buffer_size(const driftlet_signal_t *signal) {
    return block_offset(signal) + (2U << signal->order) + 4 * energy_count(signal) +
           (signal->segments > 1 ? 8U * signal->bands : 0);
}

static int32_t long_log2(uint64_t value, int32_t offset) {
    for (; value >> 32; value >>= 1) {
        offset += 1 << DRIFTLET_LOG_BITS;
    }
    return driftlet_log2((uint32_t)value | !value, offset);
}

/* The mean in Q8, of up to 2^16 readings. `raised` is their sum with 2^15 added to each. */
static int32_t mean_q8(uint32_t raised, uint32_t count) {
    uint32_t whole = driftlet_divide(raised, count);
    return (int32_t)((whole << 8) + driftlet_divide((raised - whole * count) << 8, count)) - (1 << 23);
}

static int32_t channel_mean(const int16_t *readings, uint32_t count, uint32_t stride) {
    uint32_t raised = count << 15;
    const int16_t *last = readings + (count - 1) * stride;
    for (; readings != last; readings += stride) {
        raised += (uint32_t)*readings;
    }
    return mean_q8(raised + (uint32_t)*last, count);
}

/* Brings a segment into the block. Returns the largest exponent that it can take, and its mean in Q8. */
DRIFTLET_NOINLINE int32_t load_segment(const driftlet_signal_t *signal, const int16_t *readings, int16_t *block,
                                       int32_t *mean) {
    uint32_t length = signal->length, stride = signal->features.channels;
    if (readings != block) {
        driftlet_block_gather(block, length, readings, stride);
    }
    driftlet_moments_t moments = driftlet_block_moments(block, length);
    *mean = mean_q8((uint32_t)moments.sum + (length << 15), length);
    /* The energy about the nearest whole count is never less than that about the mean. */
    int32_t centre = (*mean + 128) >> 8;
    uint64_t squares = (uint64_t)moments.squares_high << 32 | moments.squares_low;
    uint64_t energy = squares - (uint64_t)driftlet_multiply(centre, 2 * moments.sum - centre * (int32_t)length);
    int32_t exponent = -long_log2(energy, -FULL_SCALE) >> (DRIFTLET_LOG_BITS - 2);
    return exponent < MAX_EXPONENT ? exponent : MAX_EXPONENT;
}

/* What is added to each bin's energy: half of the noise of rounding to whole counts, and about the FFT's own. */
static uint32_t noise_floor(int32_t exponent) {
    return 2 + (exponent > 0 ? driftlet_powers[2 * exponent & 7] >> (19 - (exponent >> 2)) : 0);
}

/* Sets each band's energy from the segment in the block. */
DRIFTLET_NOINLINE void measure_segment(const driftlet_signal_t *signal, const tables_t *tables, int16_t *block,
                                       int32_t mean, int32_t exponent) {
    uint32_t size = 1U << signal->order;
    uint32_t *energies = (uint32_t *)(block + size);
    int32_t eighths = exponent - 4 * DRIFTLET_FFT_GAIN(signal->order);
    uint32_t gain = ((uint32_t)driftlet_powers[eighths & 7] << 8) >> (7 - (eighths >> 3)); /* Q16 */
    /* The offset also makes up for the half that scaling rounds away. */
    uint32_t offset = (uint32_t)((uint64_t)driftlet_multiply(mean, (int32_t)gain) >> 24);
    driftlet_block_scale(block, signal->length, gain, 0U - offset);
    driftlet_block_taper(block, signal->length, tables->taper, signal->edge);
    uint32_t padded = signal->length;
    if (padded & 1) {
        block[padded++] = 0;
    }
    /* The padding, and the energies that follow it. */
    driftlet_word_t *word = (driftlet_word_t *)(block + padded);
    for (const driftlet_word_t *end = energies + energy_count(signal); (uint32_t)(end - word) >= 4; word += 4) {
        word[0] = word[1] = word[2] = word[3] = 0;
    }
    driftlet_fft_bands(block, signal->order, tables->band_of_bin, energies);
}

/* What to add to an energy's log2, so that it rounds to counts squared. */
DRIFTLET_INLINE int32_t offset_of(const driftlet_signal_t *signal, int32_t exponent) {
    return (1 - 2 * (signal->level + 64 * exponent)) * (1 << (TO_Q8 - 1));
}

DRIFTLET_NOINLINE void take_logarithms(const uint32_t *energies, const uint16_t *widths, int16_t *features,
                                       const int16_t *end, uint32_t floor, int32_t offset) {
    do {
        *features++ = (int16_t)(driftlet_log2(*energies++ + floor * *widths++, offset) >> TO_Q8);
    } while (features != end);
}

static void run_one_segment(const driftlet_signal_t *signal, const tables_t *tables, const int16_t *readings,
                            int16_t *block, int16_t *features) {
    const uint32_t *energies = (const uint32_t *)(block + (1U << signal->order));
    int32_t mean;
    int32_t exponent = load_segment(signal, readings, block, &mean);
    measure_segment(signal, tables, block, mean, exponent);
    take_logarithms(energies, tables->widths, features, features + signal->bands, noise_floor(exponent),
                    offset_of(signal, exponent));
}

/* The segments share the loudest one's exponent, so that their energies add up. */
static void run_segments(const driftlet_signal_t *signal, const tables_t *tables, const int16_t *readings,
                         int16_t *block, int16_t *features) {
    uint32_t *energies = (uint32_t *)(block + (1U << signal->order));
    uint32_t *lows = energies + energy_count(signal), *highs = lows + signal->bands;
    uint32_t hop = (uint32_t)signal->hop * signal->features.channels;
    int32_t mean, exponent = MAX_EXPONENT;
    for (uint32_t i = 0; i < signal->segments; i++) {
        int32_t own = load_segment(signal, readings + i * hop, block, &mean);
        exponent = own < exponent ? own : exponent;
    }
    for (uint32_t i = 0; i < signal->segments; i++) {
        load_segment(signal, readings + i * hop, block, &mean);
        measure_segment(signal, tables, block, mean, exponent);
        for (uint32_t band = 0; band < signal->bands; band++) {
            uint64_t total = (i ? (uint64_t)highs[band] << 32 | lows[band] : 0) + energies[band] +
                             noise_floor(exponent) * tables->widths[band];
            lows[band] = (uint32_t)total;
            highs[band] = (uint32_t)(total >> 32);
            if (i + 1 == signal->segments) {
                features[band] = (int16_t)(long_log2(total, offset_of(signal, exponent)) >> TO_Q8);
            }
        }
    }
}

driftlet_health_t driftlet_signal_run(const driftlet_signal_t *signal, void *buffer, int16_t *features) {
    tables_t tables = find_tables(signal);
    uint32_t channels = signal->features.channels, count = signal->features.readings;
    int16_t *block = (int16_t *)((uint8_t *)buffer + block_offset(signal));
    driftlet_health_t health = {DRIFTLET_FAULT_NONE, 0};
    for (uint32_t channel = channels; channel--;) {
        const int16_t *readings = (const int16_t *)buffer + channel;
        driftlet_fault_t fault = driftlet_health_check(&tables.checks[channel], readings, count, channels);
        if (fault != DRIFTLET_FAULT_NONE) {
            health = (driftlet_health_t){(uint16_t)fault, (uint16_t)channel};
        }
        if (mean_count(signal)) {
            features[channels * signal->bands + channel] =
                driftlet_column_scale(&tables.means[channel], channel_mean(readings, count, channels));
        }
        if (signal->segments == 1) {
            run_one_segment(signal, &tables, readings, block, features + channel * signal->bands);
        } else {
            run_segments(signal, &tables, readings, block, features + channel * signal->bands);
        }
    }
    return health;
}
