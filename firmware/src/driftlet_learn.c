/* Keeping labelled windows, and judging what is learnt from them. */
#include "driftlet_learn_lesson.h"

#define REHEARSALS 64 /* made-up windows of each kept mode, on which the new layer is held against the old networks */

void driftlet_learn_forget(driftlet_learner_t *learner) {
    learner->count = learner->new_classes = learner->names_size = 0;
}

void driftlet_learn_start(driftlet_learner_t *learner, driftlet_t *device, void *ram, uint32_t size) {
    memset(learner, 0, sizeof *learner);
    learner->device = device;
    learner->ram = ram;
    learner->ram_size = ram && !((uintptr_t)ram & 3) ? size : 0;
}

/* Follows the device to its present model and concept. Returns whether that can learn. */
static bool catch_up(driftlet_learner_t *learner) {
    const driftlet_t *device = learner->device;
    const driftlet_blob_t *blob = device->blob;
    if (!blob || driftlet_blob_settings(blob)->flags & DRIFTLET_SETTING_PAPER) {
        return false;
    }
    if (!learner->width || learner->model != blob->crc || learner->concept_id != device->result.concept_id) {
        const driftlet_features_t *features = driftlet_blob_features(blob);
        driftlet_learn_forget(learner);
        learner->model = blob->crc;
        learner->concept_id = device->result.concept_id;
        learner->width = DRIFTLET_PADDED(features->count);
        learner->classes = *(const uint8_t *)driftlet_section_next(features);
        uint32_t work = DRIFTLET_LEARN_RAM(learner->width, learner->classes, 0);
        uint32_t rows = learner->ram_size > work ? learner->ram_size - work : 0;
        rows = driftlet_divide(rows, (uint32_t)sizeof(driftlet_row_t) + 2 * learner->width);
        learner->capacity = rows < DRIFTLET_LEARN_MOST ? rows : DRIFTLET_LEARN_MOST;
    }
    return learner->capacity >= DRIFTLET_LEARN_FEWEST;
}

static bool same_name(const char *a, const char *b) {
    for (; *a && *a == *b; a++) {
        b++;
    }
    return *a == *b;
}

/* The bytes of a name with its zero, or 0 if its UTF-8 is cut short or out of step. */
static uint32_t name_size(const char *name) {
    uint32_t owed = 0;
    for (uint32_t size = 1;; size++) {
        uint32_t byte = (uint8_t)*name++;
        if ((byte >> 6 == 2) != (owed != 0)) {
            return 0;
        }
        if (!byte) {
            return size;
        }
        owed = owed ? owed - 1 : (uint32_t)(byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
    }
}

/* The index of a class, which is added if it is new. DRIFTLET_MAX_CLASSES if it cannot be. */
static uint32_t find_class(driftlet_learner_t *learner, const char *name) {
    uint32_t index = 0;
    for (; index < learner->classes; index++) {
        if (same_name(name, driftlet_blob_class_name(learner->device->blob, index))) {
            return index;
        }
    }
    for (uint32_t at = 0; at < learner->names_size; at += name_size(learner->names + at), index++) {
        if (same_name(name, learner->names + at)) {
            return index;
        }
    }
    uint32_t size = name_size(name);
    if (size < 2 || size > sizeof learner->names - learner->names_size || index == DRIFTLET_MAX_CLASSES ||
        learner->new_classes == DRIFTLET_LEARN_NEW_CLASSES) {
        return DRIFTLET_MAX_CLASSES;
    }
    memcpy(learner->names + learner->names_size, name, size);
    learner->names_size += size;
    learner->new_classes++;
    return index;
}

/* Drops the oldest row of the commonest class. The rest stay in time order. */
static void make_way(driftlet_learner_t *learner) {
    uint16_t counts[DRIFTLET_MAX_CLASSES] = {0};
    uint32_t oldest = 0, most = 0;
    for (uint32_t i = learner->count; i--;) {
        uint32_t count = ++counts[driftlet_learner_row(learner, i)->class_index];
        if (count >= most) {
            most = count;
            oldest = i;
        }
    }
    for (learner->count--; oldest < learner->count; oldest++) {
        memcpy(driftlet_learner_row(learner, oldest), driftlet_learner_row(learner, oldest + 1),
               sizeof(driftlet_row_t) + 2 * learner->width);
    }
}

bool driftlet_learn_label(driftlet_learner_t *learner, const char *name) {
    const driftlet_t *device = learner->device;
    if (!catch_up(learner) || !device->result.usable || !name) {
        return false;
    }
    uint32_t class_index = find_class(learner, name);
    if (class_index == DRIFTLET_MAX_CLASSES) {
        return false;
    }
    if (!learner->count || learner->windows != device->windows) {
        if (learner->count == learner->capacity) {
            make_way(learner);
        }
        int16_t *features = driftlet_row_features(driftlet_learner_row(learner, learner->count++));
        memset(features, 0, 2 * learner->width);
        memcpy(features, driftlet_monitor_features(device->config.ram),
               sizeof *features * driftlet_blob_features(device->blob)->count);
        learner->windows = device->windows;
    }
    driftlet_learner_row(learner, learner->count - 1)->class_index = (uint8_t)class_index;
    return true;
}

/* Shares out what DRIFTLET_LEARN_RAM counts. The monitor's own work vectors, which suit every stored network, serve. */
static void lay_out(driftlet_lesson_t *lesson, const driftlet_learner_t *learner) {
    const driftlet_t *device = learner->device;
    uint32_t width = learner->width, stride = width + 8;
    driftlet_work_t *work = &lesson->work;
    memset(lesson, 0, sizeof *lesson);
    lesson->learner = learner;
    lesson->active = driftlet_section_next(driftlet_blob_settings(device->blob));
    while (lesson->active->id != learner->concept_id) {
        lesson->active = driftlet_concept_next(lesson->active);
    }
    work->width = width;
    work->count = driftlet_blob_features(device->blob)->count;
    work->residual = driftlet_monitor_window(device->config.ram);
    work->spare = work->residual + width;
    work->latent = work->spare + (driftlet_monitor_latent(device->config.ram) - work->spare);
    work->scratch = work->latent + (work->latent - work->spare);

    lesson->room = DRIFTLET_LEARN_ROOM(learner->classes);
    lesson->centroids = (int16_t *)driftlet_learner_row(learner, learner->capacity);
    lesson->centre = lesson->centroids + lesson->room * stride;
    lesson->gain = lesson->centre + width;
    lesson->drawn = lesson->centre + 2 * stride;
    lesson->other = lesson->drawn + stride;
    lesson->sums = (uint32_t *)(lesson->other + stride);
    lesson->weights = (int16_t *)(lesson->sums + stride);
    lesson->network = (driftlet_network_t *)(lesson->weights + lesson->room * stride);
}

/* Holds out the latest quarter of each cluster, or nothing, and learns the rest. */
static void learn(driftlet_lesson_t *lesson, bool holds_out) {
    for (uint32_t cluster = 0; cluster < lesson->clusters; cluster++) {
        uint32_t left = holds_out ? lesson->group[cluster].rows >> 2 : 0;
        for (uint32_t i = lesson->learner->count; i--;) {
            driftlet_row_t *row = driftlet_learner_row(lesson->learner, i);
            if (row->group == cluster) {
                row->held_out = left != 0;
                left -= row->held_out;
            }
        }
        lesson->group[cluster].rows =
            (uint16_t)driftlet_lesson_mean(lesson, cluster, driftlet_lesson_centroid(lesson, cluster));
    }
    driftlet_lesson_train(lesson);
}

typedef struct score {
    uint32_t windows, old_right, new_right;
} score_t;

static void mark(driftlet_lesson_t *lesson, score_t *score, const driftlet_group_t *group, const int16_t *features) {
    lesson->work.features = features;
    score->windows++;
    score->old_right += driftlet_concept_classify(lesson->active, &lesson->work) == group->class_index;
    score->new_right += driftlet_lesson_classify(lesson, features) == group->output;
}

/* On the held-out windows it must name three in four, and more than the active concept does, or as many from nearer
 * centroids. On the modes that it keeps it may lose one made-up window in 32. */
static bool does_better(driftlet_lesson_t *lesson) {
    score_t recent = {0, 0, 0}, kept = {0, 0, 0};
    int32_t nearer = 0;
    for (uint32_t i = 0; i < lesson->learner->count; i++) {
        driftlet_row_t *row = driftlet_learner_row(lesson->learner, i);
        if (row->held_out) {
            const int16_t *features = driftlet_row_features(row);
            const driftlet_mode_t *old = driftlet_lesson_nearest(lesson, lesson->active, row->class_index, features);
            uint32_t now = driftlet_lesson_apart(lesson, features, driftlet_lesson_centroid(lesson, row->group));
            uint32_t was = old ? driftlet_lesson_apart(lesson, features, driftlet_mode_centroid(old)) : 1U << 28;
            nearer += (int32_t)(was >> 6) - (int32_t)(now >> 6);
            mark(lesson, &recent, &lesson->group[row->group], features);
        }
    }
    for (uint32_t group = lesson->clusters; group < lesson->groups; group++) {
        for (uint32_t i = 0; i < REHEARSALS; i++) {
            mark(lesson, &kept, &lesson->group[group], driftlet_lesson_draw(lesson, group));
        }
    }
    return 4 * recent.new_right >= 3 * recent.windows && recent.new_right + (nearer > 0) > recent.old_right &&
           kept.new_right + (kept.windows >> 5) >= kept.old_right;
}

driftlet_outcome_t driftlet_learn_finish(driftlet_learner_t *learner) {
    driftlet_lesson_t lesson;
    if (!catch_up(learner) || learner->count < DRIFTLET_LEARN_FEWEST) {
        return DRIFTLET_LEARN_TOO_FEW;
    }
    driftlet_stream_restart(learner->device);
    driftlet_gap(learner->device);
    lay_out(&lesson, learner);
    driftlet_lesson_cluster(&lesson);
    if (!lesson.clusters) {
        return DRIFTLET_LEARN_TOO_FEW;
    }
    if (!driftlet_lesson_plan(&lesson)) {
        return DRIFTLET_LEARN_NO_ROOM;
    }
    learn(&lesson, true);
    if (!does_better(&lesson)) {
        return DRIFTLET_LEARN_NO_BETTER;
    }
    learn(&lesson, false);
    driftlet_outcome_t outcome = driftlet_lesson_save(&lesson);
    (void)catch_up(learner);
    return outcome;
}
