/* The recall check's tables for a new mode: the modes of other concepts that could pass for it. */
#include "driftlet_learn_lesson.h"

#define LEAST_APART 8 /* squared, in sigmas along the line between the two. Nearer modes would raise false alarms */

const driftlet_mode_t *driftlet_lesson_neighbour(const driftlet_lesson_t *lesson, uint32_t cluster, uint32_t rank) {
    const driftlet_settings_t *settings = driftlet_blob_settings(lesson->learner->device->blob);
    const int16_t *centroid = driftlet_lesson_centroid(lesson, cluster);
    const driftlet_mode_t *best = NULL;
    for (uint32_t turn = 0, passed = 0; turn <= rank; turn++) {
        const driftlet_concept_t *concept_ = driftlet_section_next(settings);
        uint32_t least = UINT32_MAX - 1;
        best = NULL;
        for (uint32_t place = 0; place < settings->concepts; place++, concept_ = driftlet_concept_next(concept_)) {
            for (uint32_t i = 0; i < concept_->modes && !(lesson->extends && concept_ == lesson->active); i++) {
                const driftlet_mode_t *mode = driftlet_concept_mode(concept_, i);
                uint32_t apart = driftlet_lesson_apart(lesson, centroid, driftlet_mode_centroid(mode));
                if (!mode->idle && apart >= passed && apart < least) {
                    least = apart;
                    best = mode;
                }
            }
        }
        passed = least + 1;
    }
    return best;
}

/* In `work->residual`, in sigma / 128. */
static void whiten(const driftlet_lesson_t *lesson, uint32_t cluster, const driftlet_mode_t *kindred,
                   const int16_t *features) {
    const driftlet_work_t *work = &lesson->work;
    driftlet_work_factorise(work, kindred, features, driftlet_lesson_centroid(lesson, cluster), lesson->drawn);
    driftlet_vector_clip(work->residual, work->spare, work->width);
}

bool driftlet_lesson_fit_rival(const driftlet_lesson_t *lesson, uint32_t cluster, const driftlet_mode_t *mode,
                               const driftlet_mode_t *kindred, const driftlet_mode_t *other, driftlet_rival_t *rival) {
    uint32_t width = lesson->work.width, freedom = lesson->group[cluster].rows - 1U, at = 0;
    int16_t *toward = lesson->other;
    whiten(lesson, cluster, kindred, driftlet_mode_centroid(other));
    memcpy(toward, lesson->work.residual, 2 * width);
    uint32_t square = (uint32_t)driftlet_vector_dot(toward, toward, width);
    uint32_t apart = square >> 8, length = driftlet_root(square) + 1; /* an energy; in sigma / 128 */

    uint32_t variance = 0; /* of the cluster's own rows along that line, as an energy */
    for (driftlet_row_t *row; (row = driftlet_lesson_next(lesson, cluster, &at)) != NULL;) {
        whiten(lesson, cluster, kindred, driftlet_row_features(row));
        int32_t product = driftlet_vector_dot(toward, lesson->work.residual, width);
        uint32_t along = driftlet_divide((uint32_t)(product < 0 ? -product : product), length);
        variance += driftlet_divide(along * along, freedom);
    }
    variance = variance >> 8 > 64 ? variance >> 8 : 64;
    /* The shift check soon finds a mode so far away that its residuals are shortened. */
    if (mode->idle || apart < LEAST_APART * variance || apart < (mode->allowance + mode->slack) / 4 ||
        apart > mode->length_clip) {
        return false;
    }
    int32_t slope = (int32_t)driftlet_divide(64U * mode->weight, variance); /* Q8 */
    for (uint32_t i = 0; i < width; i++) {
        toward[i] = (int16_t)((toward[i] * slope + 32) >> 6);
    }
    rival->midpoint = (int32_t)(apart * (uint32_t)slope >> 7);
    return true;
}
