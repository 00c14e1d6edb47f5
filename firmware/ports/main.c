/* The device on any port. Its model, its flash and what its sensor reads come in the port's file, so one build serves
 * every test. */
#include "driftlet.h"
#include "port.h"

#define BLOCK 48 /* readings a call, as from a sensor's FIFO */
#define RAM_SIZE 65536

/* The start of the file. Two slots follow it, then the model padded to four bytes, then the readings. */
typedef struct setup {
    uint32_t slot_size;
    uint32_t model_size;
    uint32_t channels; /* for when there is no model */
    uint32_t readings;
} setup_t;

static driftlet_t device;
static uint64_t ram[RAM_SIZE / 8];

static void transmit(void) {
    uint8_t bytes[64];
    for (uint32_t size; (size = driftlet_transmit(&device, bytes, sizeof bytes));) {
        for (uint32_t place = 0; place < size; place++) {
            port_write(bytes[place]);
        }
    }
}

/* All of them before the link is served, so that they give the same events in every run. */
static void sense(const void *readings, uint32_t count) {
    uint32_t channels = device.sensor.channels;
    for (uint32_t done = 0; done < count;) {
        if (device.sensor.table) {
            driftlet_add_row(&device, (const float *)readings + done++ * channels);
        } else {
            uint32_t block = count - done < BLOCK ? count - done : BLOCK;
            driftlet_add(&device, (const int16_t *)readings + done * channels, block);
            done += block;
        }
    }
}

int main(void) {
    setup_t *setup = port_file();
    uint8_t *model = (uint8_t *)(setup + 1) + 2 * setup->slot_size;
    driftlet_config_t config = {
        .model = setup->model_size ? model : 0,
        .model_size = setup->model_size,
        .ram = ram,
        .ram_size = sizeof ram,
        .sensor = {.channels = (uint16_t)setup->channels},
        .flash = driftlet_ram_flash(setup + 1, setup->slot_size),
        .device_id = 1,
    };
    driftlet_start(&device, &config);
    sense(model + ((setup->model_size + 3) & ~3U), setup->readings);
    for (;;) {
        transmit();
        int received = port_read();
        if (received < 0) {
            port_wait();
        } else {
            uint8_t byte = (uint8_t)received;
            driftlet_receive(&device, &byte, 1);
        }
    }
}
