#include "driftlet_track.h"

#include "driftlet_vector.h"

#define MEAN_BITS 3       /* the running mean follows at 1/8 a window */
#define CENTROID_BITS 7   /* the moving centroid at 1/128 */
#define WEAR_EVERY 16     /* moves between two looks at how far it has gone */
#define MOST_CHANGE 16383 /* of one feature: the most features at the most change still fit a sum */

uint32_t driftlet_root(uint32_t square) {
    uint32_t root = 0;
    for (uint32_t bit = 1U << (31 - driftlet_leading_zeros(square | 1)) / 2; bit; bit >>= 1) {
        uint32_t more = root | bit;
        root = more * more <= square ? more : root;
    }
    return root;
}

driftlet_distance_t driftlet_length(const int16_t *change, uint32_t count) {
    const int16_t *next = change, *end = change + count, *after_peak = change + 1;
    uint32_t largest = 0;
    uint32_t sum = 0;
    do {
        uint32_t square = (uint32_t)(*next * *next);
        next++;
        if (square > largest) { /* seldom, so the limit is applied here */
            square = square < MOST_CHANGE * MOST_CHANGE ? square : MOST_CHANGE * MOST_CHANGE;
            after_peak = square > largest ? next : after_peak;
            largest = square;
        }
        sum += square >> 6;
    } while (next != end);
    driftlet_distance_t distance = {driftlet_divide(sum, count) << 6, (uint16_t)(after_peak - 1 - change),
                                    (int16_t)driftlet_clamp(after_peak[-1], -MOST_CHANGE, MOST_CHANGE)};
    return distance;
}

void driftlet_track_clear(driftlet_track_t *track, const driftlet_mode_t *mode, uint32_t width) {
    int16_t *mean = driftlet_track_centroid(track) + width;
    for (uint32_t i = 0; i < width; i++) {
        mean[i] = 0;
    }
    track->slack = mode->slack;
    track->visits = 0;
}

void driftlet_track_start(driftlet_track_t *track, const driftlet_mode_t *mode, uint32_t width) {
    for (uint32_t i = 0; i < width; i++) {
        driftlet_track_centroid(track)[i] = driftlet_mode_centroid(mode)[i];
    }
    track->phase = 0;
    track->worn = false;
    driftlet_track_clear(track, mode, width);
}

/* The window less the moving centroid, in eighths of a sigma. */
static void standardise(driftlet_track_t *track, const driftlet_mode_t *mode, const driftlet_work_t *work) {
    const int16_t *gain = driftlet_mode_centroid(mode) + work->width;
    driftlet_vector_scale(work->residual, work->features, driftlet_track_centroid(track), gain, work->width);
}

uint32_t driftlet_track_misfit(driftlet_track_t *track, const driftlet_mode_t *mode, const driftlet_work_t *work) {
    standardise(track, mode, work);
    return (uint32_t)driftlet_vector_dot(work->residual, work->residual, work->width) + mode->volume;
}

/* One knock must not outweigh many ordinary windows. */
static void shorten(int16_t *residual, uint32_t clip, uint32_t width) {
    uint32_t length = (uint32_t)driftlet_vector_dot(residual, residual, width) >> 8;
    if (length > clip) {
        int32_t share = (int32_t)driftlet_root(driftlet_divide(clip << 10, length) << 6); /* Q8 */
        const int16_t *end = residual + width;
        do {
            *residual = (int16_t)((*residual * share + 128) >> 8);
        } while (++residual != end);
    }
}

driftlet_measure_t driftlet_track_measure(driftlet_track_t *track, const driftlet_mode_t *mode,
                                          const driftlet_work_t *work) {
    uint32_t width = work->width;
    int16_t *mean = driftlet_track_centroid(track) + width;
    driftlet_measure_t measure;
    standardise(track, mode, work);
    driftlet_network_run(driftlet_section_next(mode), work->residual, work->spare, work->scratch);
    measure.energy = driftlet_vector_clip(work->residual, work->spare, width);
    if (measure.energy > mode->length_clip) {
        shorten(work->residual, mode->length_clip, width);
    }
    /* The guess at the shift is half the mean, since a weak change's mean is about half noise. The mean holds only
     * earlier windows, so with no change it is a blind guess, and its evidence is negative. */
    int32_t along = driftlet_vector_dot(mean, work->residual, width);
    measure.shift = (along - driftlet_vector_dot(mean, mean, width) / 4) >> 7;
    driftlet_vector_follow(mean, work->residual, MEAN_BITS, 1 << (MEAN_BITS - 1), width);
    track->visits += track->visits < UINT8_MAX;
    return measure;
}

int32_t driftlet_track_rival(const driftlet_mode_t *mode, const driftlet_work_t *work) {
    const uint8_t *next = driftlet_section_next(driftlet_section_next(mode));
    const uint8_t *end = next + driftlet_section_size(next);
    int32_t best = INT16_MIN;
    for (; next < end; next += sizeof(driftlet_rival_t) + 2 * work->width) {
        const driftlet_rival_t *rival = (const driftlet_rival_t *)next;
        int32_t along = driftlet_vector_dot((const int16_t *)(rival + 1), work->residual, work->width) >> 8;
        int32_t evidence = (int32_t)((uint32_t)along - (uint32_t)rival->midpoint);
        best = evidence > best ? evidence : best;
    }
    return best;
}

void driftlet_track_follow(driftlet_track_t *track, const driftlet_mode_t *mode, const driftlet_work_t *work) {
    int16_t *centroid = driftlet_track_centroid(track);
    /* The dither takes every value in turn, so that steps below one count still add up without bias. */
    int32_t dither = (++track->phase * 79) & ((1 << CENTROID_BITS) - 1);
    driftlet_vector_follow(centroid, work->features, CENTROID_BITS, dither, work->width);
    track->slack -= (track->slack + 63) >> (CENTROID_BITS - 1); /* it stands for a squared distance: twice the rate */
    if (track->phase % WEAR_EVERY == 0) {
        driftlet_distance_t gone = driftlet_distance(centroid, driftlet_mode_centroid(mode), work);
        uint32_t rms = mode->wear_rms >> track->worn; /* once worn, it must come halfway back */
        int32_t peak = mode->wear_peak >> track->worn;
        track->worn = gone.mean_square > rms * rms || gone.peak > peak || gone.peak < -peak;
    }
}
