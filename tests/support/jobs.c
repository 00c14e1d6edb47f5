/* A main that runs the jobs which jobs.py leaves at `port_files`, and reports each run's instructions and output. */
#include "jobs.h"
#include "driftlet_crc.h"
#include "port.h"

extern uint8_t port_files[];
static uint64_t buffer[24576];
static uint32_t output[2048], scratch[4096];

static uint32_t run(const job_t *job, uint32_t *crc) {
    const void *packed = job + 1;
    uint32_t start, end;
    if (job->kind == NETWORK) {
        start = port_count();
        driftlet_network_run(packed, (int16_t *)buffer, (int16_t *)output, (int16_t *)scratch);
        end = port_count();
        *crc = driftlet_crc(0, output, 2U * ((const driftlet_network_t *)packed)->outputs);
    } else {
        start = port_count();
        driftlet_health_t health = driftlet_features_run(packed, buffer, (int16_t *)output);
        end = port_count();
        *crc = driftlet_crc(health.fault, output, 2U * ((const driftlet_features_t *)packed)->count);
    }
    return end - start;
}

int main(void) {
    port_count_start();
    uint32_t overhead = port_count();
    overhead = port_count() - overhead;
    for (const job_t *job = (const job_t *)port_files; job->kind != END;) {
        const void *packed = job + 1;
        if (!job_valid(job->kind, packed, job->packed)) {
            return 1;
        }
        const uint8_t *input = (const uint8_t *)packed + job->packed;
        for (uint32_t i = 0; i < job->runs; i++, input += job->input) {
            uint32_t crc;
            __builtin_memcpy(buffer, input, job->input);
            port_report("instructions", run(job, &crc) - overhead);
            port_report("crc", crc);
        }
        job = (const job_t *)input;
    }
    return 0;
}
