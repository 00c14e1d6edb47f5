/* Learning with no host: the application labels windows, and the device makes a concept of them.
 *
 *     static driftlet_learner_t learner;
 *     static uint32_t lesson[DRIFTLET_LEARN_RAM(64, 4, 100) / 4];
 *     driftlet_learn_start(&learner, &device, lesson, sizeof lesson);
 *     ...
 *     if (new_result && button_down) {
 *         driftlet_learn_label(&learner, "healthy");
 *     } else if (button_released) {
 *         driftlet_learn_finish(&learner);
 *     }
 *
 * The rest of the core never calls this, so a program that does not either is linked without it. Call it from the
 * thread that runs the device, and not from `on_event`. */
#ifndef DRIFTLET_LEARN_H
#define DRIFTLET_LEARN_H

#include "driftlet.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DRIFTLET_LEARN_FEWEST 5      /* labelled windows that make a mode */
#define DRIFTLET_LEARN_MOST 1024     /* labelled windows that are held, however much RAM there is */
#define DRIFTLET_LEARN_MODES 16      /* in a concept that the device makes or extends */
#define DRIFTLET_LEARN_CONCEPTS 8    /* in a full table, unless the host has stored more */
#define DRIFTLET_LEARN_NEW_CLASSES 3 /* in one lesson */
#define DRIFTLET_LEARN_NAMES_SIZE 96 /* bytes for their names, with a zero after each */

/* Classes, and new modes, that a lesson has room for. */
#define DRIFTLET_LEARN_ROOM(classes)                                                                                   \
    ((classes) + DRIFTLET_LEARN_NEW_CLASSES < DRIFTLET_LEARN_MODES ? (classes) + DRIFTLET_LEARN_NEW_CLASSES            \
                                                                   : DRIFTLET_LEARN_MODES)

/* Bytes that hold `windows` labelled windows and the work on them, for a model of so many features and classes. */
#define DRIFTLET_LEARN_RAM(features, classes, windows)                                                                 \
    ((((features) + 15U) & ~7U) * (8U * DRIFTLET_LEARN_ROOM(classes) + 12U) +                                          \
     (windows) * (4U + 2U * (((features) + 7U) & ~7U)))

typedef enum driftlet_outcome {
    DRIFTLET_LEARN_STARTED,     /* a new concept is in flash, and runs */
    DRIFTLET_LEARN_EXTENDED,    /* the same for the active concept, with more modes */
    DRIFTLET_LEARN_TOO_FEW,     /* no class has DRIFTLET_LEARN_FEWEST windows that are alike */
    DRIFTLET_LEARN_NO_BETTER,   /* than the running model, or the labels contradict each other or a stored class */
    DRIFTLET_LEARN_NO_ROOM,     /* in a slot or the device's RAM, even with every other concept evicted */
    DRIFTLET_LEARN_FLASH_FAILED /* the old model goes on */
} driftlet_outcome_t;

/* The caller owns this. It may read `count` and `capacity`, and leaves the rest alone. */
typedef struct driftlet_learner {
    uint32_t count, capacity; /* labelled windows, as of the last call */
    driftlet_t *device;
    uint8_t *ram;
    uint32_t ram_size;
    uint32_t model, concept_id; /* under which the labels were given */
    uint32_t windows;           /* the device's count at the last label */
    uint32_t width, classes;    /* of that model */
    uint32_t new_classes, names_size;
    char names[DRIFTLET_LEARN_NAMES_SIZE];
} driftlet_learner_t;

/* `ram` is 4-aligned. The device may get its model later. */
void driftlet_learn_start(driftlet_learner_t *learner, driftlet_t *device, void *ram, uint32_t size);

/* Says that the last window was of this class, which may be a new one. A second label for a window replaces the first.
 * Once the RAM is full, the oldest window of the commonest class makes way. A recall or an update drops all labels.
 *
 * Returns false, and takes nothing, if there is no usable window, the name is empty or not UTF-8, there is no room for
 * another name or for DRIFTLET_LEARN_FEWEST windows, or the model has the paper's detector. */
bool driftlet_learn_label(driftlet_learner_t *learner, const char *name);

/* Learns from the labels. If the result does better than the running model it is saved and run, with a `deploy` event,
 * and the labels are dropped. Otherwise they stay, and more can be added. Sampling has a gap meanwhile. */
driftlet_outcome_t driftlet_learn_finish(driftlet_learner_t *learner);

/* Drops the labels. */
void driftlet_learn_forget(driftlet_learner_t *learner);

#ifdef __cplusplus
}
#endif

#endif
