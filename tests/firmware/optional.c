/* A main that prints each window's value, if the model gives one, and all that the device says, with summaries. */
#include "driftlet_summary.h"
#include "driftlet_value.h"
#include "port.h"

/* The start of the port's file. The model, commands and the windows follow it, each padded to four bytes. */
typedef struct setup {
    uint32_t model_size, command_size, windows, clusters;
} setup_t;

static driftlet_t device;
static driftlet_summary_t summary;
static uint64_t ram[2048];
static uint32_t room[DRIFTLET_SUMMARY_WORDS(64, DRIFTLET_SUMMARY_MAX_CLUSTERS)];

/* In small pieces, as to a radio. */
static void transmit(void) {
    uint8_t bytes[23];
    for (uint32_t size; (size = driftlet_summary_transmit(&summary, &device, bytes, sizeof bytes));) {
        for (uint32_t place = 0; place < size; place++) {
            port_write(bytes[place]);
        }
    }
}

static void report_value(void) {
    if (driftlet_blob_readout(device.blob, device.result.concept_id)) {
        port_report("output", (uint32_t)(device.result.output + 128));
    }
#ifndef __XTENSA__ /* whose compiler here has no floating point */
    union {
        float number;
        uint32_t bits;
    } value;
    if (driftlet_value(&device, &value.number)) {
        port_report("value", value.bits);
    }
#endif
}

int main(void) {
    const setup_t *setup = port_file();
    const uint8_t *next = (const uint8_t *)(setup + 1) + setup->model_size;
    driftlet_config_t config = {
        .model = setup + 1, .model_size = setup->model_size, .ram = ram, .ram_size = sizeof ram, .boot_id = 1};
    summary =
        (driftlet_summary_t){.ram = room, .ram_size = sizeof room, .clusters = (uint8_t)setup->clusters, .windows = 72};
    if (driftlet_start(&device, &config)) {
        return 1;
    }
    driftlet_receive(&device, next, setup->command_size);
    next += setup->command_size;
    for (uint32_t left = setup->windows; left; left--, next += device.window_readings * device.reading_size) {
        if (device.sensor.table) {
            driftlet_add_row(&device, (const float *)next);
        } else {
            driftlet_add(&device, (const int16_t *)next, device.window_readings);
        }
        report_value();
        transmit();
    }
    return 0;
}
