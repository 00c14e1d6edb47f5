/* The same windows in C. The port's file has the blob's size, the blob, and then the windows. */
#include "driftlet.h"
#include "port.h"

static driftlet_t device;
static uint64_t ram[2048];

int main(void) {
    const uint32_t *file = port_file();
    driftlet_config_t config = {.model = file + 1, .model_size = file[0], .ram = ram, .ram_size = sizeof ram};
    if (driftlet_start(&device, &config)) {
        return 1;
    }
    const int16_t *readings = (const int16_t *)(file + 1 + file[0] / 4);
    uint32_t windows = 0;
    port_count_start();
    for (uint32_t window = 0; window < WINDOWS; window++) {
        windows += driftlet_add(&device, readings + window * device.window_readings, device.window_readings);
    }
    port_report("window", port_count() / WINDOWS);
    return windows != WINDOWS;
}
