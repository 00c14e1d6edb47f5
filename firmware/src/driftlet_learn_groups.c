/* From labelled windows to clusters, and from those to the plan of a concept. */
#include "driftlet_learn_lesson.h"

#define TRIAL 254U              /* the group of rows that may be split off */
#define ROUNDS 4                /* of two-means */
#define FEWEST_TO_SPLIT 8       /* rows that make a further mode of a class */
#define LEAST_APART (128 * 128) /* a mean square: 1.5 dB, or half a table's sigma */

driftlet_row_t *driftlet_lesson_next(const driftlet_lesson_t *lesson, uint32_t cluster, uint32_t *index) {
    while (*index < lesson->learner->count) {
        driftlet_row_t *row = driftlet_learner_row(lesson->learner, (*index)++);
        if (row->group == cluster && !row->held_out) {
            return row;
        }
    }
    return NULL;
}

uint32_t driftlet_lesson_mean(const driftlet_lesson_t *lesson, uint32_t cluster, int16_t *mean) {
    uint32_t width = lesson->work.width, count = 0, at = 0;
    memset(lesson->sums, 0, 4 * width);
    for (driftlet_row_t *row; (row = driftlet_lesson_next(lesson, cluster, &at)) != NULL; count++) {
        for (uint32_t i = 0; i < width; i++) {
            lesson->sums[i] += (uint32_t)(driftlet_row_features(row)[i] - INT16_MIN);
        }
    }
    for (uint32_t i = 0; count && i < width; i++) {
        mean[i] = (int16_t)((int32_t)driftlet_divide(lesson->sums[i] + count / 2, count) + INT16_MIN);
    }
    return count;
}

uint32_t driftlet_lesson_apart(const driftlet_lesson_t *lesson, const int16_t *a, const int16_t *b) {
    return driftlet_distance(a, b, &lesson->work).mean_square;
}

static uint32_t difference(uint32_t a, uint32_t b) {
    return a > b ? a - b : b - a;
}

static void move(const driftlet_lesson_t *lesson, uint32_t from, uint32_t to) {
    uint32_t at = 0;
    for (driftlet_row_t *row; (row = driftlet_lesson_next(lesson, from, &at)) != NULL;) {
        row->group = (uint8_t)to;
    }
}

/* A cluster cut in two. Distances are mean squares. */
typedef struct halves {
    uint32_t stay, go; /* rows */
    uint32_t between, within;
    uint32_t blur; /* how far a row's lead of one mean over the other is from `between`, on average */
} halves_t;

/* The mean and the furthest row; or, to cut through the middle, that row and its mirror image. */
static void seed(const driftlet_lesson_t *lesson, uint32_t cluster, bool evenly, int16_t *near, int16_t *far) {
    uint32_t furthest = 0, at = 0;
    driftlet_lesson_mean(lesson, cluster, near);
    for (driftlet_row_t *row; (row = driftlet_lesson_next(lesson, cluster, &at)) != NULL;) {
        uint32_t apart = driftlet_lesson_apart(lesson, driftlet_row_features(row), near);
        if (apart >= furthest) {
            furthest = apart;
            memcpy(far, row + 1, 2 * lesson->work.width);
        }
    }
    for (uint32_t i = 0; evenly && i < lesson->work.count; i++) {
        near[i] = (int16_t)driftlet_clamp(2 * near[i] - far[i], INT16_MIN, INT16_MAX);
    }
}

/* Two-means. The far side goes to TRIAL. */
static halves_t bisect(const driftlet_lesson_t *lesson, uint32_t cluster, bool evenly) {
    int16_t *near = lesson->drawn, *far = lesson->other;
    halves_t halves = {driftlet_lesson_mean(lesson, cluster, near), 0, 0, 0, 0};
    seed(lesson, cluster, evenly, near, far);
    for (uint32_t round = 0, count = halves.stay; count && round < ROUNDS; round++) {
        uint32_t at = 0;
        move(lesson, TRIAL, cluster);
        halves.between = driftlet_lesson_apart(lesson, near, far);
        halves.within = halves.blur = 0;
        for (driftlet_row_t *row; (row = driftlet_lesson_next(lesson, cluster, &at)) != NULL;) {
            uint32_t stay = driftlet_lesson_apart(lesson, driftlet_row_features(row), near);
            uint32_t go = driftlet_lesson_apart(lesson, driftlet_row_features(row), far);
            row->group = (uint8_t)(go < stay ? TRIAL : cluster);
            halves.within += driftlet_divide(go < stay ? go : stay, count);
            halves.blur += driftlet_divide(difference(difference(go, stay), halves.between), count);
        }
        halves.stay = driftlet_lesson_mean(lesson, cluster, near);
        halves.go = driftlet_lesson_mean(lesson, TRIAL, far);
    }
    return halves;
}

static void add_cluster(driftlet_lesson_t *lesson, uint32_t class_index) {
    lesson->group[lesson->clusters].class_index = (uint8_t)class_index;
    move(lesson, TRIAL, lesson->clusters++);
}

/* Splits off a second mode, about 5 sigma away along the line between them and beyond what chance gives; or a few
 * strays, such as knocks and wrong labels, at 3 times the RMS spread. Returns whether it did. */
static bool split(driftlet_lesson_t *lesson, uint32_t cluster, bool evenly) {
    halves_t halves = bisect(lesson, cluster, evenly);
    uint32_t fewer = halves.go < halves.stay ? halves.go : halves.stay;
    bool strays = false;
    if (fewer && halves.between >= LEAST_APART && halves.stay + halves.go - fewer >= FEWEST_TO_SPLIT) {
        uint32_t chance = 8 * driftlet_divide(halves.within, fewer);
        if (fewer >= FEWEST_TO_SPLIT && halves.between >= 3 * halves.blur + chance && lesson->clusters < lesson->room) {
            add_cluster(lesson, lesson->group[cluster].class_index);
            return true;
        }
        strays = fewer < FEWEST_TO_SPLIT && halves.between >= 9 * halves.within;
    }
    if (strays) {
        move(lesson, halves.go == fewer ? TRIAL : cluster, DRIFTLET_STRAY);
    }
    move(lesson, TRIAL, cluster);
    return strays;
}

void driftlet_lesson_cluster(driftlet_lesson_t *lesson) {
    const driftlet_learner_t *learner = lesson->learner;
    for (uint32_t i = 0; i < learner->count; i++) {
        driftlet_learner_row(learner, i)->group = DRIFTLET_STRAY;
        driftlet_learner_row(learner, i)->held_out = 0;
    }
    for (uint32_t class_index = 0; class_index < learner->classes + learner->new_classes; class_index++) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < learner->count; i++) {
            if (driftlet_learner_row(learner, i)->class_index == class_index) {
                driftlet_learner_row(learner, i)->group = TRIAL;
                count++;
            }
        }
        if (count >= DRIFTLET_LEARN_FEWEST && lesson->clusters < lesson->room) {
            add_cluster(lesson, class_index);
        }
        move(lesson, TRIAL, DRIFTLET_STRAY);
    }
    for (uint32_t cluster = 0; cluster < lesson->clusters; cluster++) {
        while (split(lesson, cluster, false) || split(lesson, cluster, true)) {
        }
        lesson->group[cluster].rows =
            (uint16_t)driftlet_lesson_mean(lesson, cluster, driftlet_lesson_centroid(lesson, cluster));
    }
}

/* One output for each class, in the order of the groups. */
static void number_outputs(driftlet_lesson_t *lesson) {
    for (uint32_t i = 0; i < lesson->groups; i++) {
        uint32_t first = 0;
        while (lesson->group[first].class_index != lesson->group[i].class_index) {
            first++;
        }
        lesson->group[i].output = (uint8_t)(first < i ? lesson->group[first].output : lesson->outputs++);
    }
}

/* The condition is the same if every labelled class that the concept knew is where it was. */
bool driftlet_lesson_plan(driftlet_lesson_t *lesson) {
    const driftlet_concept_t *active = lesson->active;
    uint32_t unexplained = 0;
    bool moved = false;
    for (uint32_t cluster = 0; cluster < lesson->clusters; cluster++) {
        driftlet_group_t *group = &lesson->group[cluster];
        const int16_t *centroid = driftlet_lesson_centroid(lesson, cluster);
        const driftlet_mode_t *old = driftlet_lesson_nearest(lesson, active, group->class_index, centroid);
        group->saved = !old || !driftlet_lesson_is_near(lesson, cluster, old);
        unexplained += group->saved;
        moved |= old && group->saved;
    }
    lesson->extends = !moved && active->modes + (unexplained ? unexplained : lesson->clusters) <= DRIFTLET_LEARN_MODES;
    for (uint32_t cluster = 0; cluster < lesson->clusters; cluster++) {
        lesson->group[cluster].saved |= !lesson->extends || !unexplained;
    }
    lesson->groups = lesson->clusters;
    for (uint32_t i = 0; i < active->modes; i++) {
        const driftlet_mode_t *mode = driftlet_concept_mode(active, i);
        /* A machine at rest is the same in every condition. */
        if (lesson->extends || (mode->idle && lesson->groups < DRIFTLET_LEARN_MODES)) {
            driftlet_group_t kept = {mode, 0, mode->class_index, 0, true};
            lesson->group[lesson->groups++] = kept;
        }
    }
    number_outputs(lesson);
    return lesson->outputs <= lesson->room;
}
