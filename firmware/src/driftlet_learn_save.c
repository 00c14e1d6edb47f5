/* Makes room for a lesson's concept in the running blob, and puts the result in the other slot. */
#include "driftlet_crc.h"
#include "driftlet_learn_lesson.h"

/* After the answers, the labelled windows of each learnt mode: an `exemplars_t`, then padded feature vectors. */
#define SECTION_EXEMPLARS 0x4c45U

typedef struct exemplars {
    uint16_t concept_id;
    uint16_t rows;
    uint32_t centroid; /* the CRC of the mode's, padded */
} exemplars_t;

/* Which exemplars the blob holds. They are the first to go when a slot is short. */
typedef enum keeping { KEEP_NONE, KEEP_NEW, KEEP_ALL } keeping_t;

typedef struct save {
    const driftlet_lesson_t *lesson;
    const driftlet_settings_t *settings;
    uint32_t concepts;
    uint32_t evicted; /* a bit for each place in the running blob */
    uint32_t keeping; /* a keeping_t */
    uint32_t padding; /* after the class names, so that the answers start a write of their own */
    uint32_t answers[DRIFTLET_MAX_CONCEPTS + 1];
    driftlet_writer_t out;
} save_t;

static void put_classes(save_t *save) {
    const driftlet_learner_t *learner = save->lesson->learner;
    const char *first = driftlet_blob_class_name(save->out.device->blob, 0);
    const char *end = driftlet_blob_class_name(save->out.device->blob, learner->classes - 1);
    while (*end++) {
    }
    uint32_t size = 1 + (uint32_t)(end - first) + learner->names_size, padded = ((size + 3) & ~3U) + save->padding;
    driftlet_writer_begin_section(&save->out, DRIFTLET_SECTION_CLASSES, padded);
    driftlet_writer_put_number(&save->out, (int32_t)(learner->classes + learner->new_classes), 1);
    driftlet_writer_put(&save->out, first, (uint32_t)(end - first));
    driftlet_writer_put(&save->out, learner->names, learner->names_size);
    for (; size < padded; size++) {
        driftlet_writer_put_number(&save->out, 0, 1);
    }
}

/* The concept at a place in the running blob; one past the last gives the answers. */
static const driftlet_concept_t *concept_at(const save_t *save, uint32_t place) {
    const driftlet_concept_t *concept_ = driftlet_section_next(save->settings);
    for (; place; place--) {
        concept_ = driftlet_concept_next(concept_);
    }
    return concept_;
}

static bool is_extended(const save_t *save, uint32_t place) {
    return save->lesson->extends && concept_at(save, place) == save->lesson->active;
}

/* Everything from the blob's header to its answers. */
static void put_body(save_t *save) {
    driftlet_settings_t settings = *save->settings;
    settings.concepts = (uint16_t)save->concepts;
    save->out.size = sizeof(driftlet_blob_t);
    save->out.sections = 0;
    driftlet_writer_copy_sections(&save->out, driftlet_blob_features(save->out.device->blob), 1);
    put_classes(save);
    driftlet_writer_begin_section(&save->out, DRIFTLET_SECTION_SETTINGS, driftlet_section_size(save->settings));
    driftlet_writer_put(&save->out, &settings, sizeof settings);
    driftlet_writer_put(&save->out, save->settings + 1,
                        driftlet_section_size(save->settings) - (uint32_t)sizeof settings);
    for (uint32_t place = 0; place < save->settings->concepts; place++) {
        if (is_extended(save, place)) {
            driftlet_lesson_put_concept(save->lesson, &save->out);
        } else if (!(save->evicted >> place & 1)) {
            driftlet_writer_copy_sections(&save->out, concept_at(save, place), 3 + 3U * concept_at(save, place)->modes);
        }
    }
    if (!save->lesson->extends) {
        driftlet_lesson_put_concept(save->lesson, &save->out);
    }
}

static bool survives(const save_t *save, uint32_t concept_id) {
    bool found = false;
    for (uint32_t place = 0; place < save->settings->concepts; place++) {
        found |= concept_at(save, place)->id == concept_id && !(save->evicted >> place & 1);
    }
    return found;
}

/* The blob's check does not go past the answers, so these sizes are untrusted. */
static void copy_exemplars(save_t *save) {
    const void *answers = concept_at(save, save->settings->concepts);
    const uint8_t *next = (const uint8_t *)answers + driftlet_section_size(answers);
    const uint8_t *end = (const uint8_t *)save->out.device->blob + save->out.device->blob->size;
    while ((size_t)(end - next) >= sizeof(driftlet_section_t) + sizeof(exemplars_t)) {
        const driftlet_section_t *section = (const driftlet_section_t *)next;
        const exemplars_t *exemplars = (const exemplars_t *)(section + 1);
        if (section->size & 3 || section->size > (size_t)(end - next) - sizeof *section) {
            break;
        }
        if (section->type == SECTION_EXEMPLARS && survives(save, exemplars->concept_id)) {
            driftlet_writer_copy_sections(&save->out, exemplars, 1);
        }
        next += sizeof *section + section->size;
    }
}

static void put_tail(save_t *save) {
    const driftlet_lesson_t *lesson = save->lesson;
    uint32_t size = 2 * lesson->work.width;
    driftlet_writer_begin_section(&save->out, DRIFTLET_SECTION_ANSWERS, 4 + 4 * save->concepts);
    driftlet_writer_put(&save->out, save->answers, 4 + 4 * save->concepts);
    if (save->keeping == KEEP_ALL) {
        copy_exemplars(save);
    }
    for (uint32_t cluster = 0; save->keeping != KEEP_NONE && cluster < lesson->clusters; cluster++) {
        if (lesson->group[cluster].saved) {
            exemplars_t exemplars = {(uint16_t)lesson->concept_id, lesson->group[cluster].rows,
                                     driftlet_crc(0, driftlet_lesson_centroid(lesson, cluster), size)};
            uint32_t at = 0;
            driftlet_writer_begin_section(&save->out, SECTION_EXEMPLARS,
                                          (uint32_t)sizeof exemplars + exemplars.rows * size);
            driftlet_writer_put(&save->out, &exemplars, sizeof exemplars);
            for (driftlet_row_t *row; (row = driftlet_lesson_next(lesson, cluster, &at)) != NULL;) {
                driftlet_writer_put(&save->out, row + 1, size);
            }
        }
    }
}

/* At most this much of the device's RAM. */
static uint32_t ram_needed(const save_t *save) {
    const driftlet_lesson_t *lesson = save->lesson;
    driftlet_concept_t learnt = driftlet_lesson_concept(lesson);
    uint32_t width = lesson->work.width,
             widest = DRIFTLET_PADDED(lesson->learner->classes + DRIFTLET_LEARN_NEW_CLASSES);
    uint32_t size =
        driftlet_deploy_ram(save->out.device, save->out.device->blob) + driftlet_detector_size(&learnt, width) + 8;
    for (uint32_t place = 0; place < save->settings->concepts; place++) {
        if (save->evicted >> place & 1 || is_extended(save, place)) {
            size -= driftlet_detector_size(concept_at(save, place), width);
        }
    }
    return size + (widest > width ? 4 * (widest - width) : 0);
}

/* Runs dry. If the blob fits, `save` is left with its size and its number of sections. */
static bool fits(save_t *save) {
    uint32_t most =
        save->settings->concepts > DRIFTLET_LEARN_CONCEPTS ? save->settings->concepts : DRIFTLET_LEARN_CONCEPTS;
    if (save->concepts > most || ram_needed(save) > save->out.device->config.ram_size) {
        return false;
    }
    save->padding = 0;
    put_body(save);
    save->padding = (0U - save->out.size) % DRIFTLET_WRITE_SIZE;
    uint32_t size = save->out.size + save->padding, sections = save->out.sections;
    for (save->keeping = KEEP_ALL + 1; save->keeping--;) {
        save->out.size = size;
        save->out.sections = sections;
        put_tail(save);
        if (save->out.size <= driftlet_store_capacity(&save->out.device->config.flash)) {
            return true;
        }
    }
    return false;
}

/* Evicts concepts until the blob fits: the oldest first, but the model's first concept last of all. */
static bool make_room(save_t *save) {
    uint32_t count = save->settings->concepts;
    for (uint32_t turn = 1; !fits(save); turn++) {
        uint32_t place = turn < count ? turn : 0;
        if (turn > count) {
            return false;
        }
        if (!is_extended(save, place)) {
            save->evicted |= 1U << place;
            save->concepts--;
        }
    }
    return true;
}

/* The answers need the rest of the blob in place, and the header needs the answers, so those are written last. */
static bool write_blob(save_t *save) {
    driftlet_t *device = save->out.device;
    const driftlet_flash_t *flash = &device->config.flash;
    uint32_t slot = device->source == DRIFTLET_SOURCE_SLOT_0;
    driftlet_blob_t header = {DRIFTLET_BLOB_MAGIC, 0, save->out.size, DRIFTLET_BLOB_VERSION,
                              (uint16_t)save->out.sections};
    uint32_t seed = driftlet_crc(0, &header.size, sizeof header - offsetof(driftlet_blob_t, size));
    save->out.failed = driftlet_store_begin(flash, &device->update, slot, header.size) != DRIFTLET_OK;
    device->update.written = sizeof header;
    save->out.dry = false;
    save->out.crc = seed;
    put_body(save);
    driftlet_writer_flush(&save->out);
    const driftlet_blob_t *blob = driftlet_store_blob(flash, slot);
    if (save->out.failed || !blob ||
        driftlet_crc(seed, blob + 1, save->out.size - (uint32_t)sizeof header) != save->out.crc) {
        return false;
    }
    /* From here the monitor and the ring are overwritten. */
    driftlet_stream_discard(device);
    save->out.failed = driftlet_monitor_answer(device->config.ram, device->config.ram_size, blob, 0, save->answers) ==
                       DRIFTLET_ERROR_RAM;
    if (!save->out.failed) {
        put_tail(save);
        driftlet_writer_flush(&save->out);
    }
    header.crc = save->out.crc;
    if (save->out.failed || !flash->write(flash, slot, sizeof(driftlet_slot_t), &header, sizeof header) ||
        driftlet_deploy_commit(device, (uint16_t)save->lesson->concept_id, true) != DRIFTLET_OK) {
        (void)driftlet_deploy_check(device);
        return false;
    }
    return true;
}

driftlet_outcome_t driftlet_lesson_save(driftlet_lesson_t *lesson) {
    save_t save;
    memset(&save, 0, sizeof save);
    save.lesson = lesson;
    save.out.device = lesson->learner->device;
    save.settings = driftlet_blob_settings(save.out.device->blob);
    save.out.dry = true;
    save.concepts = save.settings->concepts + !lesson->extends;
    lesson->concept_id = lesson->active->id;
    for (uint32_t place = 0; !lesson->extends && place < save.settings->concepts; place++) {
        uint32_t next = concept_at(&save, place)->id + 1U;
        lesson->concept_id = next > lesson->concept_id ? next : lesson->concept_id;
    }
    if (lesson->concept_id > UINT16_MAX || !make_room(&save)) {
        return DRIFTLET_LEARN_NO_ROOM;
    }
    if (!write_blob(&save)) {
        save.out.device->update.size = 0;
        return DRIFTLET_LEARN_FLASH_FAILED;
    }
    return lesson->extends ? DRIFTLET_LEARN_EXTENDED : DRIFTLET_LEARN_STARTED;
}
