/* The running blob with a lesson's concept in it, streamed into the other slot: once dry for its size, then for real.
 */
#include "driftlet_crc.h"
#include "driftlet_learn_lesson.h"

/* After the answers, the labelled windows of each learnt mode: an `exemplars_t`, then padded feature vectors. */
#define SECTION_EXEMPLARS 0x4c45U
#define NETWORK_START_WORDS 6

typedef struct exemplars {
    uint16_t concept_id;
    uint16_t rows;
    uint32_t centroid; /* the CRC of the mode's, padded */
} exemplars_t;

/* Which exemplars the blob holds. They are the first to go when a slot is short. */
typedef enum keeping { KEEP_NONE, KEEP_NEW, KEEP_ALL } keeping_t;

typedef struct writer {
    const driftlet_lesson_t *lesson;
    driftlet_t *device;
    const driftlet_settings_t *settings;
    uint32_t concept_id, concepts;
    uint32_t evicted; /* a bit for each place in the running blob */
    uint32_t keeping; /* a keeping_t */
    uint32_t padding; /* after the class names, so that the answers start a write of their own */
    uint32_t size, sections, crc;
    uint32_t answers[DRIFTLET_MAX_CONCEPTS + 1];
    bool dry, failed;
    uint32_t filled;
    uint32_t buffer[32];
} writer_t;

static void flush(writer_t *out) {
    for (; out->filled % DRIFTLET_WRITE_SIZE; out->filled++) {
        ((uint8_t *)out->buffer)[out->filled] = 0xff;
    }
    if (out->filled && !out->failed) {
        out->failed = driftlet_store_append(&out->device->config.flash, &out->device->update, out->buffer,
                                            out->filled) != DRIFTLET_OK;
    }
    out->filled = 0;
}

static void put(writer_t *out, const void *bytes, uint32_t size) {
    out->size += size;
    if (out->dry) {
        return;
    }
    out->crc = driftlet_crc(out->crc, bytes, size);
    for (uint32_t done = 0, part = 0; done < size; done += part) {
        uint32_t room = (uint32_t)sizeof out->buffer - out->filled;
        part = size - done < room ? size - done : room;
        memcpy((uint8_t *)out->buffer + out->filled, (const uint8_t *)bytes + done, part);
        out->filled += part;
        if (out->filled == sizeof out->buffer) {
            flush(out);
        }
    }
}

static void put_number(writer_t *out, int32_t number, uint32_t size) {
    put(out, &number, size);
}

static void begin_section(writer_t *out, uint32_t type, uint32_t size) {
    driftlet_section_t section = {type, size};
    out->sections++;
    put(out, &section, sizeof section);
}

static void copy_sections(writer_t *out, const void *contents, uint32_t count) {
    for (; count; count--, contents = driftlet_section_next(contents)) {
        begin_section(out, ((const driftlet_section_t *)contents - 1)->type, driftlet_section_size(contents));
        put(out, contents, driftlet_section_size(contents));
    }
}

static void put_classes(writer_t *out) {
    const driftlet_learner_t *learner = out->lesson->learner;
    const char *first = driftlet_blob_class_name(out->device->blob, 0);
    const char *end = driftlet_blob_class_name(out->device->blob, learner->classes - 1);
    while (*end++) {
    }
    uint32_t size = 1 + (uint32_t)(end - first) + learner->names_size, padded = ((size + 3) & ~3U) + out->padding;
    begin_section(out, DRIFTLET_SECTION_CLASSES, padded);
    put_number(out, (int32_t)(learner->classes + learner->new_classes), 1);
    put(out, first, (uint32_t)(end - first));
    put(out, learner->names, learner->names_size);
    for (; size < padded; size++) {
        put_number(out, 0, 1);
    }
}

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
static void put_head(writer_t *out) {
    const driftlet_lesson_t *lesson = out->lesson;
    uint32_t classes = lesson->learner->classes + lesson->learner->new_classes;
    uint32_t rows = (classes + 3) & ~3U, columns = DRIFTLET_PADDED(lesson->outputs);
    driftlet_lesson_start_network((driftlet_network_t *)lesson->sums, lesson->outputs, classes, 0);
    begin_section(out, DRIFTLET_SECTION_HEAD, 4 * NETWORK_START_WORDS + rows * (4 + columns));
    put(out, lesson->sums, 4 * NETWORK_START_WORDS);
    for (uint32_t row = 0; row < rows; row++) {
        put_number(out, output_of(lesson, row) == UINT32_MAX ? INT8_MIN : 0, 4);
    }
    for (uint32_t row = 0; row < rows; row += 2) {
        for (uint32_t column = 0; column < columns; column++) {
            put_number(out, (output_of(lesson, row) == column) + 256 * (output_of(lesson, row + 1) == column), 2);
        }
    }
}

static void put_mode(writer_t *out, uint32_t cluster) {
    const driftlet_lesson_t *lesson = out->lesson;
    uint32_t width = lesson->work.width;
    const int16_t *centroid = driftlet_lesson_centroid(lesson, cluster);
    driftlet_mode_t mode;
    const driftlet_mode_t *kindred = driftlet_lesson_fit_mode(lesson, cluster, &mode);
    begin_section(out, DRIFTLET_SECTION_MODE, (uint32_t)sizeof mode + 6 * width);
    put(out, &mode, sizeof mode);
    put(out, centroid, 2 * width);
    put(out, lesson->drawn, 2 * width);
    put(out, kindred->class_index == mode.class_index ? driftlet_mode_centroid(kindred) + 2 * width : centroid,
        2 * width);
    copy_sections(out, driftlet_section_next(kindred), 1);

    const driftlet_mode_t *rivals[DRIFTLET_LEARN_RIVALS] = {NULL};
    driftlet_rival_t rival = {0};
    uint32_t count = 0;
    for (uint32_t rank = 0; rank < DRIFTLET_LEARN_RIVALS; rank++) {
        rivals[count] = driftlet_lesson_neighbour(lesson, cluster, rank);
        count += rivals[count] && driftlet_lesson_fit_rival(lesson, cluster, &mode, kindred, rivals[count], &rival);
    }
    begin_section(out, DRIFTLET_SECTION_RIVALS, count * ((uint32_t)sizeof rival + 2 * width));
    for (uint32_t i = 0; i < count; i++) {
        driftlet_lesson_fit_rival(lesson, cluster, &mode, kindred, rivals[i], &rival);
        put(out, &rival, sizeof rival);
        put(out, lesson->other, 2 * width);
    }
}

/* A stored mode, less its latent limits, which were its old encoder's. */
static void put_kept_mode(writer_t *out, const driftlet_mode_t *stored) {
    uint32_t size = 6 * out->lesson->work.width;
    driftlet_mode_t mode = *stored;
    mode.latents = 0;
    begin_section(out, DRIFTLET_SECTION_MODE, (uint32_t)sizeof mode + size);
    put(out, &mode, sizeof mode);
    put(out, stored + 1, size);
    copy_sections(out, driftlet_section_next(stored), out->lesson->extends ? 2 : 1);
    if (!out->lesson->extends) {
        begin_section(out, DRIFTLET_SECTION_RIVALS, 0);
    }
}

static driftlet_concept_t learnt_concept(const writer_t *out) {
    driftlet_concept_t concept_ = {(uint16_t)out->concept_id, 0};
    for (uint32_t i = 0; i < out->lesson->groups; i++) {
        concept_.modes += out->lesson->group[i].saved;
    }
    return concept_;
}

static void put_concept(writer_t *out) {
    const driftlet_lesson_t *lesson = out->lesson;
    driftlet_concept_t concept_ = learnt_concept(out);
    begin_section(out, DRIFTLET_SECTION_CONCEPT, (uint32_t)sizeof concept_ + 4 * lesson->work.width);
    put(out, &concept_, sizeof concept_);
    put(out, lesson->centre, 4 * lesson->work.width);
    begin_section(out, DRIFTLET_SECTION_ENCODER, lesson->network_size);
    put(out, lesson->network, lesson->network_size);
    put_head(out);
    for (uint32_t i = lesson->clusters; i < lesson->groups; i++) {
        put_kept_mode(out, lesson->group[i].stored);
    }
    for (uint32_t i = 0; i < lesson->clusters; i++) {
        if (lesson->group[i].saved) {
            put_mode(out, i);
        }
    }
}

/* The concept at a place in the running blob; one past the last gives the answers. */
static const driftlet_concept_t *concept_at(const writer_t *out, uint32_t place) {
    const driftlet_concept_t *concept_ = driftlet_section_next(out->settings);
    for (; place; place--) {
        concept_ = driftlet_concept_next(concept_);
    }
    return concept_;
}

static bool is_extended(const writer_t *out, uint32_t place) {
    return out->lesson->extends && concept_at(out, place) == out->lesson->active;
}

/* Everything from the blob's header to its answers. */
static void put_body(writer_t *out) {
    driftlet_settings_t settings = *out->settings;
    settings.concepts = (uint16_t)out->concepts;
    out->size = sizeof(driftlet_blob_t);
    out->sections = 0;
    copy_sections(out, driftlet_blob_features(out->device->blob), 1);
    put_classes(out);
    begin_section(out, DRIFTLET_SECTION_SETTINGS, driftlet_section_size(out->settings));
    put(out, &settings, sizeof settings);
    put(out, out->settings + 1, driftlet_section_size(out->settings) - (uint32_t)sizeof settings);
    for (uint32_t place = 0; place < out->settings->concepts; place++) {
        if (is_extended(out, place)) {
            put_concept(out);
        } else if (!(out->evicted >> place & 1)) {
            copy_sections(out, concept_at(out, place), 3 + 3U * concept_at(out, place)->modes);
        }
    }
    if (!out->lesson->extends) {
        put_concept(out);
    }
}

static bool survives(const writer_t *out, uint32_t concept_id) {
    bool found = false;
    for (uint32_t place = 0; place < out->settings->concepts; place++) {
        found |= concept_at(out, place)->id == concept_id && !(out->evicted >> place & 1);
    }
    return found;
}

/* The blob's check does not go past the answers, so these sizes are untrusted. */
static void copy_exemplars(writer_t *out) {
    const void *answers = concept_at(out, out->settings->concepts);
    const uint8_t *next = (const uint8_t *)answers + driftlet_section_size(answers);
    const uint8_t *end = (const uint8_t *)out->device->blob + out->device->blob->size;
    while ((size_t)(end - next) >= sizeof(driftlet_section_t) + sizeof(exemplars_t)) {
        const driftlet_section_t *section = (const driftlet_section_t *)next;
        const exemplars_t *exemplars = (const exemplars_t *)(section + 1);
        if (section->size & 3 || section->size > (size_t)(end - next) - sizeof *section) {
            break;
        }
        if (section->type == SECTION_EXEMPLARS && survives(out, exemplars->concept_id)) {
            copy_sections(out, exemplars, 1);
        }
        next += sizeof *section + section->size;
    }
}

static void put_tail(writer_t *out) {
    const driftlet_lesson_t *lesson = out->lesson;
    uint32_t size = 2 * lesson->work.width;
    begin_section(out, DRIFTLET_SECTION_ANSWERS, 4 + 4 * out->concepts);
    put(out, out->answers, 4 + 4 * out->concepts);
    if (out->keeping == KEEP_ALL) {
        copy_exemplars(out);
    }
    for (uint32_t cluster = 0; out->keeping != KEEP_NONE && cluster < lesson->clusters; cluster++) {
        if (lesson->group[cluster].saved) {
            exemplars_t exemplars = {(uint16_t)out->concept_id, lesson->group[cluster].rows,
                                     driftlet_crc(0, driftlet_lesson_centroid(lesson, cluster), size)};
            uint32_t at = 0;
            begin_section(out, SECTION_EXEMPLARS, (uint32_t)sizeof exemplars + exemplars.rows * size);
            put(out, &exemplars, sizeof exemplars);
            for (driftlet_row_t *row; (row = driftlet_lesson_next(lesson, cluster, &at)) != NULL;) {
                put(out, row + 1, size);
            }
        }
    }
}

/* At most this much of the device's RAM. */
static uint32_t ram_needed(const writer_t *out) {
    const driftlet_lesson_t *lesson = out->lesson;
    driftlet_concept_t learnt = learnt_concept(out);
    uint32_t width = lesson->work.width,
             widest = DRIFTLET_PADDED(lesson->learner->classes + DRIFTLET_LEARN_NEW_CLASSES);
    uint32_t size = driftlet_deploy_ram(out->device, out->device->blob) + driftlet_detector_size(&learnt, width) + 8;
    for (uint32_t place = 0; place < out->settings->concepts; place++) {
        if (out->evicted >> place & 1 || is_extended(out, place)) {
            size -= driftlet_detector_size(concept_at(out, place), width);
        }
    }
    return size + (widest > width ? 4 * (widest - width) : 0);
}

/* Runs dry. If the blob fits, `out` is left with its size and its number of sections. */
static bool fits(writer_t *out) {
    uint32_t most =
        out->settings->concepts > DRIFTLET_LEARN_CONCEPTS ? out->settings->concepts : DRIFTLET_LEARN_CONCEPTS;
    if (out->concepts > most || ram_needed(out) > out->device->config.ram_size) {
        return false;
    }
    out->padding = 0;
    put_body(out);
    out->padding = (0U - out->size) % DRIFTLET_WRITE_SIZE;
    uint32_t size = out->size + out->padding, sections = out->sections;
    for (out->keeping = KEEP_ALL + 1; out->keeping--;) {
        out->size = size;
        out->sections = sections;
        put_tail(out);
        if (out->size <= driftlet_store_capacity(&out->device->config.flash)) {
            return true;
        }
    }
    return false;
}

/* Evicts concepts until the blob fits: the oldest first, but the model's first concept last of all. */
static bool make_room(writer_t *out) {
    uint32_t count = out->settings->concepts;
    for (uint32_t turn = 1; !fits(out); turn++) {
        uint32_t place = turn < count ? turn : 0;
        if (turn > count) {
            return false;
        }
        if (!is_extended(out, place)) {
            out->evicted |= 1U << place;
            out->concepts--;
        }
    }
    return true;
}

/* The answers need the rest of the blob in place, and the header needs the answers, so those are written last. */
static bool write_blob(writer_t *out) {
    driftlet_t *device = out->device;
    const driftlet_flash_t *flash = &device->config.flash;
    uint32_t slot = device->source == DRIFTLET_SOURCE_SLOT_0;
    driftlet_blob_t header = {DRIFTLET_BLOB_MAGIC, 0, out->size, DRIFTLET_BLOB_VERSION, (uint16_t)out->sections};
    uint32_t seed = driftlet_crc(0, &header.size, sizeof header - offsetof(driftlet_blob_t, size));
    out->failed = driftlet_store_begin(flash, &device->update, slot, header.size) != DRIFTLET_OK;
    device->update.written = sizeof header;
    out->dry = false;
    out->crc = seed;
    put_body(out);
    flush(out);
    const driftlet_blob_t *blob = driftlet_store_blob(flash, slot);
    if (out->failed || !blob || driftlet_crc(seed, blob + 1, out->size - (uint32_t)sizeof header) != out->crc) {
        return false;
    }
    /* From here the monitor and the ring are overwritten. */
    driftlet_stream_discard(device);
    out->failed = driftlet_monitor_answer(device->config.ram, device->config.ram_size, blob, 0, out->answers) ==
                  DRIFTLET_ERROR_RAM;
    if (!out->failed) {
        put_tail(out);
        flush(out);
    }
    header.crc = out->crc;
    if (out->failed || !flash->write(flash, slot, sizeof(driftlet_slot_t), &header, sizeof header) ||
        driftlet_deploy_commit(device, (uint16_t)out->concept_id, true) != DRIFTLET_OK) {
        (void)driftlet_deploy_check(device);
        return false;
    }
    return true;
}

driftlet_outcome_t driftlet_lesson_save(const driftlet_lesson_t *lesson) {
    writer_t out;
    memset(&out, 0, sizeof out);
    out.lesson = lesson;
    out.device = lesson->learner->device;
    out.settings = driftlet_blob_settings(out.device->blob);
    out.dry = true;
    out.concepts = out.settings->concepts + !lesson->extends;
    out.concept_id = lesson->active->id;
    for (uint32_t place = 0; !lesson->extends && place < out.settings->concepts; place++) {
        uint32_t next = concept_at(&out, place)->id + 1U;
        out.concept_id = next > out.concept_id ? next : out.concept_id;
    }
    if (out.concept_id > UINT16_MAX || !make_room(&out)) {
        return DRIFTLET_LEARN_NO_ROOM;
    }
    if (!write_blob(&out)) {
        out.device->update.size = 0;
        return DRIFTLET_LEARN_FLASH_FAILED;
    }
    return lesson->extends ? DRIFTLET_LEARN_EXTENDED : DRIFTLET_LEARN_STARTED;
}
