#include "driftlet_value.h"

#include "driftlet_detector.h"

/* The blob's check stops at the known answers, so what follows them is untrusted. */
static const driftlet_readout_t *find_readout(const driftlet_blob_t *blob, const void *answers, uint32_t concept_id) {
    const uint8_t *next = (const uint8_t *)answers + driftlet_section_size(answers);
    uint32_t left = blob->size - (uint32_t)(next - (const uint8_t *)blob);
    while (left >= sizeof(driftlet_section_t)) {
        const driftlet_section_t *section = (const driftlet_section_t *)next;
        left -= (uint32_t)sizeof *section;
        if (section->size > left || section->size & 3U) {
            break;
        }
        const driftlet_readout_t *readout = (const driftlet_readout_t *)(section + 1);
        uint32_t size = section->type == DRIFTLET_SECTION_READOUTS ? section->size : 0;
        for (; size >= sizeof *readout; size -= (uint32_t)sizeof *readout, readout++) {
            if (readout->concept_id == concept_id) {
                return readout;
            }
        }
        left -= section->size;
        next += sizeof *section + section->size;
    }
    return NULL;
}

const driftlet_readout_t *driftlet_monitor_output(const driftlet_monitor_t *monitor, const driftlet_blob_t *blob,
                                                  void *work, uint32_t size, int32_t *output) {
    const driftlet_result_t *result = driftlet_monitor_result(monitor);
    const driftlet_settings_t *settings = driftlet_blob_settings(blob);
    const driftlet_concept_t *next = driftlet_section_next(settings);
    const driftlet_concept_t *active = next;
    for (uint32_t i = 0; i < settings->concepts; i++) {
        active = next->id == result->concept_id ? next : active;
        next = driftlet_concept_next(next);
    }
    const driftlet_readout_t *readout = find_readout(blob, next, result->concept_id);
    const driftlet_network_t *encoder = driftlet_section_next(active);
    const driftlet_network_t *head = driftlet_section_next(encoder);
    uint32_t width = DRIFTLET_PADDED(encoder->inputs);
    uint32_t latent = width + DRIFTLET_PADDED(head->outputs);
    uint32_t scratch = latent + DRIFTLET_PADDED(encoder->outputs);
    uint32_t end = scratch + (encoder->scratch > head->scratch ? encoder->scratch : head->scratch);
    if (!readout || !result->usable || size < 2 * end) {
        return NULL;
    }
    int16_t *room = work;
    driftlet_work_t parts = {
        driftlet_monitor_features(monitor), room, room + width, room + latent, room + scratch, width, encoder->inputs};
    (void)driftlet_concept_classify(active, &parts);
    *output = parts.spare[0];
    return readout;
}
