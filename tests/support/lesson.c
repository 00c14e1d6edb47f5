/* A main that labels the windows which lesson.py leaves in the port's file, learns them, and reports what came of it.
 */
#include "driftlet_learn.h"
#include "port.h"

#define SLOT_SIZE 0x10000

/* After it come the blob, each window's class as a word, and the windows. */
typedef struct lesson {
    uint32_t blob_size, windows, window_size, ram_size;
} lesson_t;

static driftlet_t device;
static driftlet_learner_t learner;
static uint64_t ram[2048];
static uint32_t slots[2 * SLOT_SIZE / 4], learner_ram[8192];

int main(void) {
    const lesson_t *lesson = port_file();
    const uint32_t *classes = (const uint32_t *)((const uint8_t *)(lesson + 1) + lesson->blob_size);
    const uint8_t *window = (const uint8_t *)(classes + lesson->windows);
    static driftlet_config_t config;
    config.model = lesson + 1;
    config.model_size = lesson->blob_size;
    config.ram = ram;
    config.ram_size = sizeof ram;
    config.flash = driftlet_ram_flash(slots, SLOT_SIZE);
    if (driftlet_start(&device, &config) || lesson->ram_size > sizeof learner_ram) {
        return 1;
    }
    /* At the end of its array, where a sanitiser would see an overrun. */
    driftlet_learn_start(&learner, &device, (uint8_t *)learner_ram + sizeof learner_ram - lesson->ram_size,
                         lesson->ram_size);
    port_count_start();
    uint32_t start = 0, end = 0;
    for (uint32_t i = 0; i < lesson->windows; i++, window += lesson->window_size) {
        const char *name = driftlet_blob_class_name(device.blob, classes[i]);
        if (device.sensor.table) {
            driftlet_add_row(&device, (const float *)window);
        } else {
            driftlet_add(&device, (const int16_t *)window, device.window_readings);
        }
        start = port_count();
        driftlet_learn_label(&learner, name);
        end = port_count();
    }
    port_report("label", end - start);
    start = port_count();
    driftlet_outcome_t outcome = driftlet_learn_finish(&learner);
    port_report("finish", port_count() - start);
    port_report("outcome", outcome);
    port_report("crc", device.blob->crc);
    port_report("state", sizeof learner);
    return 0;
}
