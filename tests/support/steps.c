/* A main that runs several models in turn, and reports the RAM of each and the instructions of each of its windows. */
#include "driftlet_device.h"
#include "port.h"

/* The port's file is a series of these, each followed by its model and its windows. A size of 0 ends it. */
typedef struct job {
    uint32_t model_size;
    uint32_t concept_id;
    uint32_t windows;
} job_t;

static driftlet_t device;
static uint64_t ram[1 << 15];

int main(void) {
    port_report("state", sizeof device);
    for (const job_t *job = port_file(); job->model_size;) {
        driftlet_config_t config = {.model = job + 1,
                                    .model_size = job->model_size,
                                    .concept_id = (uint16_t)job->concept_id,
                                    .ram = ram,
                                    .ram_size = sizeof ram};
        if (driftlet_start(&device, &config)) {
            return 1;
        }
        port_report("ram", driftlet_deploy_ram(&device, device.blob));
        const uint8_t *next = (const uint8_t *)config.model + config.model_size;
        for (uint32_t left = job->windows; left; left--) {
            port_count_start();
            uint32_t start = port_count();
            if (device.sensor.table) {
                driftlet_add_row(&device, (const float *)next);
            } else {
                driftlet_add(&device, (const int16_t *)next, device.window_readings);
            }
            uint32_t end = port_count();
            uint32_t overhead = port_count() - end;
            port_report(device.result.drifted ? "drifted" : "quiet", end - start - overhead);
            next += (device.window_readings * device.reading_size + 3) & ~3U;
        }
        job = (const job_t *)next;
    }
    return 0;
}
