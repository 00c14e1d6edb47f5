/* The layer that names a concept's classes: softmax regression by integer SGD, with momentum and a decaying rate. */
#include "driftlet_layer.h"
#include "driftlet_learn_lesson.h"

#define STEPS_A_SIGMA 24 /* of the int8 input, which so reaches past 5 sigma of all the groups together */
#define LEAST_SIGMA 64   /* in feature units */
#define SURVEY_BITS 7    /* 2^7 draws measure that sigma */
#define BIAS_INPUT 32
#define LOGIT_BITS 17     /* a sum of products is a base-2 logit, with this many bits of fraction */
#define OUTPUT_BITS 2     /* the packed layer's output has this many */
#define MOST_WEIGHT 16000 /* keeps the widest sum of products within 32 bits */
#define MOMENTUM_BITS 3   /* the velocity keeps 7/8 of itself a step */
#define FIRST_RATE 29000  /* Q8, over the number of features: one step moves a wrong window's logit by about a half */
#define ROUNDS 512        /* each draws once from every group */
#define HALF_RATE_AT 64   /* rounds */
#define DRAW_ROUNDS 10

static uint32_t random_16(driftlet_lesson_t *lesson) {
    lesson->random = lesson->random * 1664525U + 1013904223U;
    return lesson->random >> 16;
}

/* Whitening takes away the shared part S r, so white noise e is coloured by going round r = e + S r. */
static const int16_t *make_up(driftlet_lesson_t *lesson, const driftlet_mode_t *mode) {
    const driftlet_work_t *work = &lesson->work;
    const int16_t *centroid = driftlet_mode_centroid(mode), *gain = centroid + work->width;
    int16_t *white = lesson->other;
    for (uint32_t i = 0; i < work->width; i++) {
        int32_t eighths = (int32_t)(random_16(lesson) * 27 >> 16) - 13; /* even, with a sigma of 8 */
        white[i] = work->residual[i] = (int16_t)(i < work->count ? eighths : 0);
    }
    for (uint32_t round = 0; round < DRAW_ROUNDS; round++) {
        driftlet_network_run(driftlet_section_next(mode), work->residual, work->spare, work->scratch);
        for (uint32_t i = 0; i < work->count; i++) {
            work->residual[i] = (int16_t)driftlet_clamp(white[i] + work->spare[i], INT8_MIN, INT8_MAX);
        }
    }
    for (uint32_t i = 0; i < work->count; i++) {
        int32_t sigma = (int32_t)driftlet_divide(8U << DRIFTLET_GAIN_BITS, gain[i] > 0 ? (uint32_t)gain[i] : 1);
        white[i] = (int16_t)driftlet_clamp(centroid[i] + ((work->residual[i] * sigma + 4) >> 3), INT16_MIN, INT16_MAX);
    }
    return white;
}

const int16_t *driftlet_lesson_draw(driftlet_lesson_t *lesson, uint32_t group) {
    if (lesson->group[group].stored) {
        return make_up(lesson, lesson->group[group].stored);
    }
    uint32_t at = 0;
    for (uint32_t skipped = random_16(lesson) * lesson->group[group].rows >> 16; skipped; skipped--) {
        driftlet_lesson_next(lesson, group, &at);
    }
    return driftlet_row_features(driftlet_lesson_next(lesson, group, &at));
}

/* The centre and gain that bring every feature to one scale. */
static void fit_input(driftlet_lesson_t *lesson) {
    uint32_t width = lesson->work.width, count = lesson->work.count;
    memset(lesson->centre, 0, 4 * width);
    for (uint32_t pass = 0; pass < 2; pass++) {
        memset(lesson->sums, 0, 4 * width);
        for (uint32_t draw = 0, group = 0; draw < 1U << SURVEY_BITS; draw++) {
            const int16_t *features = driftlet_lesson_draw(lesson, group);
            group = group + 1 < lesson->groups ? group + 1 : 0;
            for (uint32_t i = 0; i < count; i++) {
                int32_t apart = driftlet_clamp(features[i] - lesson->centre[i], -INT16_MAX, INT16_MAX);
                lesson->sums[i] += (uint32_t)(pass ? apart * apart >> SURVEY_BITS : apart);
            }
        }
        for (uint32_t i = 0; i < count; i++) {
            if (pass) {
                uint32_t sigma = driftlet_root(lesson->sums[i] + LEAST_SIGMA * LEAST_SIGMA);
                lesson->gain[i] = (int16_t)driftlet_divide(STEPS_A_SIGMA << DRIFTLET_GAIN_BITS, sigma);
            } else {
                lesson->centre[i] = (int16_t)((int32_t)lesson->sums[i] >> SURVEY_BITS);
            }
        }
    }
}

/* Each output's probability, in Q8. Between whole powers of two, the exponential is a straight line. */
static void soften(const driftlet_lesson_t *lesson, int32_t *shares) {
    uint32_t stride = lesson->work.width + 8, total = 0;
    int32_t top = INT32_MIN;
    for (uint32_t k = 0; k < lesson->outputs; k++) {
        shares[k] = driftlet_vector_dot(lesson->weights + k * stride, lesson->drawn, stride) >> (LOGIT_BITS - 8);
        top = shares[k] > top ? shares[k] : top;
    }
    for (uint32_t k = 0; k < lesson->outputs; k++) {
        int32_t below = driftlet_clamp(top - shares[k], 0, 16 << 8);
        shares[k] = ((512 - (below & 255)) << 6) >> (below >> 8);
        total += (uint32_t)shares[k];
    }
    for (uint32_t k = 0; k < lesson->outputs; k++) {
        shares[k] = (int32_t)driftlet_divide(((uint32_t)shares[k] << 8) + total / 2, total);
    }
}

static void step(driftlet_lesson_t *lesson, uint32_t group, int32_t rate) {
    uint32_t width = lesson->work.width, stride = width + 8;
    int16_t *input = lesson->drawn, *weight = lesson->weights;
    int32_t *velocity = (int32_t *)lesson->network; /* Q8 */
    int32_t shares[DRIFTLET_LEARN_MODES];
    driftlet_vector_scale(input, driftlet_lesson_draw(lesson, group), lesson->centre, lesson->gain, width);
    for (uint32_t i = 0; i < lesson->work.count; i++) { /* noise stands in for the windows that have no label */
        input[i] = (int16_t)driftlet_clamp(input[i] + (int32_t)(random_16(lesson) * 17 >> 16) - 8, INT8_MIN, INT8_MAX);
    }
    soften(lesson, shares);
    for (uint32_t k = 0; k < lesson->outputs; k++, weight += stride, velocity += stride) {
        int32_t push = ((k == lesson->group[group].output ? 256 : 0) - shares[k]) * rate / 256;
        for (uint32_t i = 0; i <= width; i++) {
            velocity[i] += push * input[i] - (velocity[i] >> MOMENTUM_BITS);
            weight[i] = (int16_t)driftlet_clamp(weight[i] + ((velocity[i] + 128) >> 8), -MOST_WEIGHT, MOST_WEIGHT);
        }
    }
}

int32_t *driftlet_lesson_start_network(driftlet_network_t *network, uint32_t inputs, uint32_t outputs,
                                       int32_t exponent) {
    driftlet_layer_t *layer = (driftlet_layer_t *)(network + 1);
    driftlet_factor_t *factor = (driftlet_factor_t *)(layer + 1);
    *network = (driftlet_network_t){1, (uint16_t)inputs, (uint16_t)outputs, 0};
    *layer = (driftlet_layer_t){(uint16_t)DRIFTLET_PADDED(inputs), (uint16_t)((outputs + 3) & ~3U),
                                DRIFTLET_LAYER_PER_TENSOR, 0, INT8_MIN};
    *factor = (driftlet_factor_t){1 << 30, exponent + 1};
    return (int32_t *)(factor + 1);
}

/* Rounds the weights to int8, on the finest power of two that holds them all. */
static void pack(driftlet_lesson_t *lesson) {
    uint32_t width = lesson->work.width, stride = width + 8, rows = (lesson->outputs + 3) & ~3U;
    int32_t shift = 0;
    for (uint32_t k = 0; k < lesson->outputs; k++) {
        for (uint32_t i = 0; i < width; i++) {
            int32_t weight = lesson->weights[k * stride + i];
            while ((weight < 0 ? -weight : weight) > INT8_MAX << shift) {
                shift++;
            }
        }
    }
    int32_t *biases = driftlet_lesson_start_network(lesson->network, lesson->work.count, lesson->outputs,
                                                    shift + OUTPUT_BITS - LOGIT_BITS);
    int16_t *pairs = (int16_t *)(biases + rows);
    memset(biases, 0, rows * (4 + width));
    for (uint32_t k = 0; k < lesson->outputs; k++) {
        const int16_t *weights = lesson->weights + k * stride;
        biases[k] = weights[width] * BIAS_INPUT >> shift;
        for (uint32_t i = 0; i < width; i++) {
            int32_t weight = (2 * weights[i] + (1 << shift)) >> (shift + 1);
            pairs[k / 2 * width + i] = (int16_t)(pairs[k / 2 * width + i] + weight * (k & 1 ? 256 : 1));
        }
    }
    lesson->network_size = (uint32_t)((uint8_t *)pairs - (uint8_t *)lesson->network) + rows * width;
}

void driftlet_lesson_train(driftlet_lesson_t *lesson) {
    uint32_t width = lesson->work.width, stride = width + 8;
    fit_input(lesson);
    memset(lesson->weights, 0, 2 * lesson->outputs * stride);
    memset(lesson->network, 0, 4 * lesson->outputs * stride);
    memset(lesson->drawn + width, 0, 16);
    lesson->drawn[width] = BIAS_INPUT;
    for (uint32_t round = 0; lesson->outputs > 1 && round < ROUNDS; round++) {
        uint32_t rate = driftlet_divide(FIRST_RATE * HALF_RATE_AT, lesson->work.count * (HALF_RATE_AT + round));
        for (uint32_t group = 0; group < lesson->groups; group++) {
            step(lesson, group, (int32_t)rate);
        }
    }
    pack(lesson);
}

uint32_t driftlet_lesson_classify(const driftlet_lesson_t *lesson, const int16_t *features) {
    uint32_t words[DRIFTLET_LEARN_MODES / 2], best = 0;
    int16_t logits[DRIFTLET_LEARN_MODES];
    driftlet_vector_scale(lesson->drawn, features, lesson->centre, lesson->gain, lesson->work.width);
    driftlet_network_run(lesson->network, lesson->drawn, (int16_t *)words, lesson->work.scratch);
    memcpy(logits, words, 2 * lesson->outputs);
    for (uint32_t k = 1; k < lesson->outputs; k++) {
        best = logits[k] > logits[best] ? k : best;
    }
    return best;
}
