/* A lesson's concept, as the sections of a blob. */
#include "driftlet_learn_lesson.h"

#define NETWORK_START_WORDS 6

/* The layer's output for a class, or UINT32_MAX. */
static uint32_t output_of(const driftlet_lesson_t *lesson, uint32_t class_index) {
    for (uint32_t i = 0; i < lesson->groups; i++) {
        if (lesson->group[i].class_index == class_index) {
            return lesson->group[i].output;
        }
    }
    return UINT32_MAX;
}

/* The head hands each of the layer's outputs to its class, and gives the other classes the least logit. */
static void put_head(const driftlet_lesson_t *lesson, driftlet_writer_t *out) {
    uint32_t classes = lesson->learner->classes + lesson->learner->new_classes;
    uint32_t rows = (classes + 3) & ~3U, columns = DRIFTLET_PADDED(lesson->outputs);
    driftlet_lesson_start_network((driftlet_network_t *)lesson->sums, lesson->outputs, classes, 0);
    driftlet_writer_begin_section(out, DRIFTLET_SECTION_HEAD, 4 * NETWORK_START_WORDS + rows * (4 + columns));
    driftlet_writer_put(out, lesson->sums, 4 * NETWORK_START_WORDS);
    for (uint32_t row = 0; row < rows; row++) {
        driftlet_writer_put_number(out, output_of(lesson, row) == UINT32_MAX ? INT8_MIN : 0, 4);
    }
    for (uint32_t row = 0; row < rows; row += 2) {
        for (uint32_t column = 0; column < columns; column++) {
            driftlet_writer_put_number(
                out, (output_of(lesson, row) == column) + 256 * (output_of(lesson, row + 1) == column), 2);
        }
    }
}

static void put_mode(const driftlet_lesson_t *lesson, driftlet_writer_t *out, uint32_t cluster) {
    uint32_t width = lesson->work.width;
    const int16_t *centroid = driftlet_lesson_centroid(lesson, cluster);
    driftlet_mode_t mode;
    const driftlet_mode_t *kindred = driftlet_lesson_fit_mode(lesson, cluster, &mode);
    driftlet_writer_begin_section(out, DRIFTLET_SECTION_MODE, (uint32_t)sizeof mode + 6 * width);
    driftlet_writer_put(out, &mode, sizeof mode);
    driftlet_writer_put(out, centroid, 2 * width);
    driftlet_writer_put(out, lesson->drawn, 2 * width);
    driftlet_writer_put(
        out, kindred->class_index == mode.class_index ? driftlet_mode_centroid(kindred) + 2 * width : centroid,
        2 * width);
    driftlet_writer_copy_sections(out, driftlet_section_next(kindred), 1);

    const driftlet_mode_t *rivals[DRIFTLET_LEARN_RIVALS] = {NULL};
    driftlet_rival_t rival = {0};
    uint32_t count = 0;
    for (uint32_t rank = 0; rank < DRIFTLET_LEARN_RIVALS; rank++) {
        rivals[count] = driftlet_lesson_neighbour(lesson, cluster, rank);
        count += rivals[count] && driftlet_lesson_fit_rival(lesson, cluster, &mode, kindred, rivals[count], &rival);
    }
    driftlet_writer_begin_section(out, DRIFTLET_SECTION_RIVALS, count * ((uint32_t)sizeof rival + 2 * width));
    for (uint32_t i = 0; i < count; i++) {
        driftlet_lesson_fit_rival(lesson, cluster, &mode, kindred, rivals[i], &rival);
        driftlet_writer_put(out, &rival, sizeof rival);
        driftlet_writer_put(out, lesson->other, 2 * width);
    }
}

/* A stored mode, less its latent limits, which were its old encoder's. */
static void put_kept_mode(const driftlet_lesson_t *lesson, driftlet_writer_t *out, const driftlet_mode_t *stored) {
    uint32_t size = 6 * lesson->work.width;
    driftlet_mode_t mode = *stored;
    mode.latents = 0;
    driftlet_writer_begin_section(out, DRIFTLET_SECTION_MODE, (uint32_t)sizeof mode + size);
    driftlet_writer_put(out, &mode, sizeof mode);
    driftlet_writer_put(out, stored + 1, size);
    driftlet_writer_copy_sections(out, driftlet_section_next(stored), lesson->extends ? 2 : 1);
    if (!lesson->extends) {
        driftlet_writer_begin_section(out, DRIFTLET_SECTION_RIVALS, 0);
    }
}

driftlet_concept_t driftlet_lesson_concept(const driftlet_lesson_t *lesson) {
    driftlet_concept_t concept_ = {(uint16_t)lesson->concept_id, 0};
    for (uint32_t i = 0; i < lesson->groups; i++) {
        concept_.modes += lesson->group[i].saved;
    }
    return concept_;
}

void driftlet_lesson_put_concept(const driftlet_lesson_t *lesson, driftlet_writer_t *out) {
    driftlet_concept_t concept_ = driftlet_lesson_concept(lesson);
    driftlet_writer_begin_section(out, DRIFTLET_SECTION_CONCEPT, (uint32_t)sizeof concept_ + 4 * lesson->work.width);
    driftlet_writer_put(out, &concept_, sizeof concept_);
    driftlet_writer_put(out, lesson->centre, 4 * lesson->work.width);
    driftlet_writer_begin_section(out, DRIFTLET_SECTION_ENCODER, lesson->network_size);
    driftlet_writer_put(out, lesson->network, lesson->network_size);
    put_head(lesson, out);
    for (uint32_t i = lesson->clusters; i < lesson->groups; i++) {
        put_kept_mode(lesson, out, lesson->group[i].stored);
    }
    for (uint32_t i = 0; i < lesson->clusters; i++) {
        if (lesson->group[i].saved) {
            put_mode(lesson, out, i);
        }
    }
}
