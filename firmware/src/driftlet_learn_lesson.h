/* What the parts behind driftlet_learn.h need of each other. Not for applications. */
#ifndef DRIFTLET_LEARN_LESSON_H
#define DRIFTLET_LEARN_LESSON_H

#include "driftlet_detector.h"
#include "driftlet_learn.h"
#include "driftlet_learn_writer.h"
#include "driftlet_vector.h"

#define DRIFTLET_STRAY 255U /* the group of a window that is like too few others of its class */

/* A labelled window. Its features follow, padded with zeros. */
typedef struct driftlet_row {
    uint8_t class_index;
    uint8_t group;
    uint16_t held_out;
} driftlet_row_t;

/* A cluster of labelled windows, or a stored mode that the concept keeps. */
typedef struct driftlet_group {
    const driftlet_mode_t *stored; /* NULL for a cluster */
    uint16_t rows;                 /* of a cluster, less those held out */
    uint8_t class_index;
    uint8_t output; /* of the layer */
    bool saved;     /* becomes a mode; a cluster that a kept mode explains only teaches the layer */
} driftlet_group_t;

/* One call of `driftlet_learn_finish`. Its vectors are in the learner's RAM, and `work` in the device's window. */
typedef struct driftlet_lesson {
    const driftlet_learner_t *learner;
    const driftlet_concept_t *active;
    driftlet_work_t work;
    uint32_t room; /* for clusters, and for outputs */
    uint32_t clusters, groups, outputs;
    uint32_t random;
    uint32_t concept_id; /* set when it is saved */
    bool extends;
    int16_t *centroids;          /* of each cluster */
    int16_t *centre, *gain;      /* of the layer's input; one follows the other */
    int16_t *drawn, *other;      /* vectors for passing use, 8 longer than features */
    uint32_t *sums;              /* one for each feature */
    int16_t *weights;            /* rows as long as `drawn`; the bias follows the features */
    driftlet_network_t *network; /* the trained layer, packed. While it trains, its velocities are here */
    uint32_t network_size;
    driftlet_group_t group[2 * DRIFTLET_LEARN_MODES]; /* clusters, then stored modes */
} driftlet_lesson_t;

static inline driftlet_row_t *driftlet_learner_row(const driftlet_learner_t *learner, uint32_t index) {
    return (driftlet_row_t *)(learner->ram + index * (sizeof(driftlet_row_t) + 2 * learner->width));
}

static inline int16_t *driftlet_row_features(driftlet_row_t *row) {
    return (int16_t *)(row + 1);
}

static inline const driftlet_mode_t *driftlet_concept_mode(const driftlet_concept_t *concept_, uint32_t index) {
    return driftlet_section_skip(concept_, 3 + 3 * index);
}

static inline int16_t *driftlet_lesson_centroid(const driftlet_lesson_t *lesson, uint32_t cluster) {
    return lesson->centroids + cluster * lesson->work.width;
}

/* driftlet_learn_groups.c */

/* The cluster's next row that is not held out, from `*index` on, or NULL. Moves `*index` past it. */
driftlet_row_t *driftlet_lesson_next(const driftlet_lesson_t *lesson, uint32_t cluster, uint32_t *index);

/* Works out the mean of a cluster's rows, and returns how many there are. */
uint32_t driftlet_lesson_mean(const driftlet_lesson_t *lesson, uint32_t cluster, int16_t *mean);

/* The mean square of the differences. It overwrites `work.spare`. */
uint32_t driftlet_lesson_apart(const driftlet_lesson_t *lesson, const int16_t *a, const int16_t *b);

/* Sorts the rows into clusters. */
void driftlet_lesson_cluster(driftlet_lesson_t *lesson);

/* Chooses between extending the active concept and starting one, and the stored modes to keep. Returns whether the
 * classes fit. */
bool driftlet_lesson_plan(driftlet_lesson_t *lesson);

/* driftlet_learn_modes.c */

/* The nearest mode of a class, or of any for DRIFTLET_CLASSIFY. NULL if there is none. */
const driftlet_mode_t *driftlet_lesson_nearest(const driftlet_lesson_t *lesson, const driftlet_concept_t *concept_,
                                               uint32_t class_index, const int16_t *features);

/* Leaves a residual in eighths of a sigma in `work->residual`, and the part that `mode`'s factors share in `spare`. */
void driftlet_work_factorise(const driftlet_work_t *work, const driftlet_mode_t *mode, const int16_t *features,
                             const int16_t *centroid, const int16_t *gain);

/* Whether a cluster is no further from a mode than that wanders, and than its few labels leave in doubt. */
bool driftlet_lesson_is_near(const driftlet_lesson_t *lesson, uint32_t cluster, const driftlet_mode_t *mode);

/* Makes a cluster's mode, with its gain in `lesson->drawn`. Returns the stored mode whose factors it borrows. */
const driftlet_mode_t *driftlet_lesson_fit_mode(const driftlet_lesson_t *lesson, uint32_t cluster,
                                                driftlet_mode_t *mode);

/* driftlet_learn_rivals.c */

#define DRIFTLET_LEARN_RIVALS 3

/* The running mode of another concept that is the `rank`th nearest to a cluster, from 0. NULL if there is none. */
const driftlet_mode_t *driftlet_lesson_neighbour(const driftlet_lesson_t *lesson, uint32_t cluster, uint32_t rank);

/* Follows `driftlet_lesson_fit_mode`. Returns whether the recall check should watch for `other`, and if so makes its
 * table, with the vector in `lesson->other`. */
bool driftlet_lesson_fit_rival(const driftlet_lesson_t *lesson, uint32_t cluster, const driftlet_mode_t *mode,
                               const driftlet_mode_t *kindred, const driftlet_mode_t *other, driftlet_rival_t *rival);

/* driftlet_learn_layer.c */

/* One of a cluster's rows at random, or a window made up from a stored mode, in `lesson->other`. */
const int16_t *driftlet_lesson_draw(driftlet_lesson_t *lesson, uint32_t group);

/* Trains the layer on every group, and packs it. */
void driftlet_lesson_train(driftlet_lesson_t *lesson);

/* The output that the packed layer chooses. */
uint32_t driftlet_lesson_classify(const driftlet_lesson_t *lesson, const int16_t *features);

/* Fills in the start of a packed network of one layer, whose factor is 2^`exponent`. Returns where its biases go. */
int32_t *driftlet_lesson_start_network(driftlet_network_t *network, uint32_t inputs, uint32_t outputs,
                                       int32_t exponent);

/* driftlet_learn_concept.c */

/* The concept's id, and how many modes it has. */
driftlet_concept_t driftlet_lesson_concept(const driftlet_lesson_t *lesson);

/* Writes all of the concept's sections. */
void driftlet_lesson_put_concept(const driftlet_lesson_t *lesson, driftlet_writer_t *out);

/* driftlet_learn_save.c */

/* Writes the running model with the lesson's concept to the other slot, and runs it. */
driftlet_outcome_t driftlet_lesson_save(driftlet_lesson_t *lesson);

#endif
