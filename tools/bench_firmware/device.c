/* A main that gives a device one window a call, and reports the instructions and the result of each. */
#include "driftlet_crc.h"
#include "driftlet_device.h"
#include "port.h"

/* The start of the port's file. The model follows it, and then the windows. */
typedef struct setup {
    uint32_t model_size;
    uint32_t windows;
} setup_t;

static driftlet_t device;
static uint64_t ram[4096];

int main(void) {
    const setup_t *setup = port_file();
    driftlet_config_t config = {
        .model = setup + 1, .model_size = setup->model_size, .ram = ram, .ram_size = sizeof ram};
    if (driftlet_start(&device, &config)) {
        return 1;
    }
    port_report("ram", sizeof device + driftlet_deploy_ram(&device, device.blob));
    port_count_start();
    uint32_t overhead = port_count();
    overhead = port_count() - overhead;
    const int16_t *window = (const int16_t *)((const uint8_t *)config.model + config.model_size);
    for (uint32_t left = setup->windows; left; left--, window += device.window_readings) {
        uint32_t start = port_count();
        driftlet_add(&device, window, device.window_readings);
        port_report("instructions", port_count() - start - overhead);
        port_report("crc", driftlet_crc(0, driftlet_result(&device), sizeof(driftlet_result_t)));
    }
    return 0;
}
