/* A new mode's spread and limits. A few labels cannot give the factors that whiten a residual, so those come from a
 * kindred mode, and the limits allow for what they leave unwhitened. */
#include "driftlet_learn_lesson.h"

#define PRIOR_ROWS 12       /* what the kindred mode's sigma is worth, in rows of one's own */
#define SIGMA_ROUNDS 3      /* a residual saturates at 16 sigma, so a far wider spread takes more than one */
#define LEAST_WEIGHT 16     /* Q8 */
#define UNIT_ENERGY 64U     /* of one feature at one sigma */
#define SMALLEST_SIGNAL 119 /* feature units RMS: 1.4 dB */
#define SMALLEST_TABLE 64   /* a quarter of a sigma */
#define TWO_LN_2 22713      /* Q14 */
#define GAIN_LOG_BITS 17    /* sigma = 2^17 / gain */

/* Q8 nats of evidence a window, from a shift of this energy. */
#define YIELD(energy) (3 * (energy) / 2)

static uint32_t at_most(uint32_t value, uint32_t most) {
    return value < most ? value : most;
}

static uint32_t at_least(uint32_t value, uint32_t least) {
    return value > least ? value : least;
}

static const int16_t *gain_of(const driftlet_mode_t *mode, uint32_t width) {
    return driftlet_mode_centroid(mode) + width;
}

const driftlet_mode_t *driftlet_lesson_nearest(const driftlet_lesson_t *lesson, const driftlet_concept_t *concept_,
                                               uint32_t class_index, const int16_t *features) {
    const driftlet_mode_t *best = NULL;
    uint32_t least = UINT32_MAX;
    for (uint32_t i = 0; i < concept_->modes; i++) {
        const driftlet_mode_t *mode = driftlet_concept_mode(concept_, i);
        if (class_index == DRIFTLET_CLASSIFY || class_index == mode->class_index) {
            uint32_t apart = driftlet_lesson_apart(lesson, features, driftlet_mode_centroid(mode));
            best = apart < least ? mode : best;
            least = at_most(apart, least);
        }
    }
    return best;
}

void driftlet_work_factorise(const driftlet_work_t *work, const driftlet_mode_t *mode, const int16_t *features,
                             const int16_t *centroid, const int16_t *gain) {
    driftlet_vector_scale(work->residual, features, centroid, gain, work->width);
    driftlet_network_run(driftlet_section_next(mode), work->residual, work->spare, work->scratch);
}

bool driftlet_lesson_is_near(const driftlet_lesson_t *lesson, uint32_t cluster, const driftlet_mode_t *mode) {
    const driftlet_work_t *work = &lesson->work;
    driftlet_work_factorise(work, mode, driftlet_lesson_centroid(lesson, cluster), driftlet_mode_centroid(mode),
                            gain_of(mode, work->width));
    uint32_t chance = driftlet_divide(UNIT_ENERGY * work->count, lesson->group[cluster].rows);
    uint32_t wander = 3 * (mode->allowance + mode->slack) / 4; /* from Q8 nats to the energy that yields them */
    return driftlet_vector_clip(work->residual, work->spare, work->width) < chance + wander;
}

/* The class as it was first learnt: on the most windows, and where severity is measured from. */
static const driftlet_mode_t *find_kindred(const driftlet_lesson_t *lesson, uint32_t cluster) {
    const driftlet_settings_t *settings = driftlet_blob_settings(lesson->learner->device->blob);
    const driftlet_concept_t *first = driftlet_section_next(settings), *concept_ = first;
    const int16_t *centroid = driftlet_lesson_centroid(lesson, cluster);
    for (uint32_t i = 0; i < settings->concepts; i++, concept_ = driftlet_concept_next(concept_)) {
        const driftlet_mode_t *mode =
            driftlet_lesson_nearest(lesson, concept_, lesson->group[cluster].class_index, centroid);
        if (mode) {
            return mode;
        }
    }
    return driftlet_lesson_nearest(lesson, first, DRIFTLET_CLASSIFY, centroid);
}

/* Widens each feature's sigma until its whitened residuals have a variance of 1. A few labels never narrow one. */
static void fit_gain(const driftlet_lesson_t *lesson, uint32_t cluster, const driftlet_mode_t *kindred, int16_t *gain) {
    const driftlet_work_t *work = &lesson->work;
    memcpy(gain, gain_of(kindred, work->width), 2 * work->width);
    for (uint32_t round = 0; round < SIGMA_ROUNDS; round++) {
        uint32_t at = 0;
        memset(lesson->sums, 0, 4 * work->width);
        for (driftlet_row_t *row; (row = driftlet_lesson_next(lesson, cluster, &at)) != NULL;) {
            driftlet_work_factorise(work, kindred, driftlet_row_features(row),
                                    driftlet_lesson_centroid(lesson, cluster), gain);
            for (uint32_t i = 0; i < work->count; i++) {
                int32_t own = work->residual[i] - work->spare[i];
                lesson->sums[i] += (uint32_t)(own * own);
            }
        }
        for (uint32_t i = 0; i < work->count; i++) {
            uint32_t variance = driftlet_divide(lesson->sums[i] + PRIOR_ROWS * UNIT_ENERGY,
                                                lesson->group[cluster].rows - 1U + PRIOR_ROWS);
            uint32_t sigma = driftlet_root(at_least(variance, UNIT_ENERGY) << 10); /* Q8 */
            gain[i] = (int16_t)at_least(driftlet_divide((uint32_t)(uint16_t)gain[i] << 8, sigma), 1);
        }
    }
}

/* What a cluster's own rows show, under its new gain. */
typedef struct spread {
    uint32_t square;       /* mean square distance from the centroid */
    uint32_t usual, most;  /* energy */
    uint32_t entanglement; /* mean square product of neighbours' residuals: for white ones, the number of features */
} spread_t;

static spread_t measure(const driftlet_lesson_t *lesson, uint32_t cluster, const driftlet_mode_t *kindred,
                        const int16_t *gain) {
    const driftlet_work_t *work = &lesson->work;
    const int16_t *centroid = driftlet_lesson_centroid(lesson, cluster);
    uint32_t freedom = lesson->group[cluster].rows - 1U, at = 0;
    spread_t spread = {0, 0, 0, 0};
    memset(lesson->other, 0, 2 * work->width);
    for (driftlet_row_t *row; (row = driftlet_lesson_next(lesson, cluster, &at)) != NULL;) {
        driftlet_work_factorise(work, kindred, driftlet_row_features(row), centroid, gain);
        uint32_t energy = driftlet_vector_clip(work->residual, work->spare, work->width);
        int32_t product = driftlet_vector_dot(work->residual, lesson->other, work->width) >> 14;
        memcpy(lesson->other, work->residual, 2 * work->width);
        spread.square += driftlet_divide(driftlet_lesson_apart(lesson, driftlet_row_features(row), centroid), freedom);
        spread.usual += driftlet_divide(energy, freedom);
        spread.most = at_least(spread.most, energy);
        spread.entanglement += driftlet_divide((uint32_t)(product * product) << 4, freedom);
    }
    spread.entanglement >>= 4;
    return spread;
}

/* Of the smallest change that the mode is to raise drift for. Labels from a short time have not shown how the machine
 * wanders, so this is larger than for a trained mode. */
static uint32_t smallest_energy(const driftlet_lesson_t *lesson, const int16_t *gain) {
    bool is_signal = driftlet_blob_features(lesson->learner->device->blob)->input == DRIFTLET_INPUT_SIGNAL;
    uint32_t sum = 0;
    for (uint32_t i = 0; i < lesson->work.count; i++) {
        uint32_t steps = (uint32_t)(uint16_t)gain[i] * (is_signal ? SMALLEST_SIGNAL : SMALLEST_TABLE) >> 12;
        sum += at_most(steps * steps, 1U << 20); /* a step is a 32nd of a sigma */
    }
    return sum >> 4;
}

/* 128 * sum(ln sigma). */
static uint32_t volume(const int16_t *gain, uint32_t count) {
    int32_t logs = 0; /* base 2, in Q6 */
    for (uint32_t i = 0; i < count; i++) {
        logs += (128 - driftlet_log2(at_least((uint16_t)gain[i], 1), -(GAIN_LOG_BITS << DRIFTLET_LOG_BITS))) >> 8;
    }
    return (uint32_t)(driftlet_multiply(logs, TWO_LN_2) >> 14);
}

const driftlet_mode_t *driftlet_lesson_fit_mode(const driftlet_lesson_t *lesson, uint32_t cluster,
                                                driftlet_mode_t *mode) {
    const driftlet_mode_t *kindred = find_kindred(lesson, cluster);
    const driftlet_group_t *group = &lesson->group[cluster];
    int16_t *gain = lesson->drawn;
    fit_gain(lesson, cluster, kindred, gain);
    spread_t spread = measure(lesson, cluster, kindred, gain);
    uint32_t smallest = smallest_energy(lesson, gain);
    uint32_t doubt = driftlet_divide(4 * spread.usual, group->rows); /* how far off the centroid may be, as an energy */
    uint32_t error = driftlet_root(driftlet_divide(spread.square, group->rows)); /* its standard error, as RMS */
    uint32_t weight = driftlet_divide(lesson->work.count << 8, spread.entanglement + 1);
    /* Clipping bounds the evidence, so an allowance must stay well below that bound, or nothing could pass it. */
    uint32_t reachable = YIELD(kindred->length_clip * 51 >> 8);

    *mode = *kindred;
    mode->class_index = group->class_index;
    mode->idle = kindred->idle && kindred->class_index == group->class_index &&
                 driftlet_lesson_is_near(lesson, cluster, kindred);
    mode->latents = 0;
    mode->weight = (uint16_t)at_most(at_least(weight, LEAST_WEIGHT), kindred->weight);
    mode->noise = (uint16_t)driftlet_root(spread.square);
    mode->wear_rms = (uint16_t)at_most(kindred->wear_rms + 2 * error, INT16_MAX);
    mode->wear_peak = (uint16_t)at_most(kindred->wear_peak + 3 * error, INT16_MAX);
    mode->energy_limit = at_least(kindred->energy_limit, spread.most + spread.most / 2) + doubt;
    mode->allowance = at_most(at_least(YIELD(smallest), kindred->allowance), reachable);
    mode->slack = at_most(kindred->slack + YIELD(doubt), reachable);
    mode->volume = volume(gain, lesson->work.count);
    return kindred;
}
