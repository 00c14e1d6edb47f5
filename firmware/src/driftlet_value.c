#include "driftlet_value.h"

#include "driftlet_sections.h"

/* The blob's check stops at the known answers, so what follows them is untrusted. */
const driftlet_readout_t *driftlet_blob_readout(const driftlet_blob_t *blob, uint32_t concept_id) {
    const driftlet_settings_t *settings = driftlet_blob_settings(blob);
    const void *answers = driftlet_section_next(settings);
    for (uint32_t i = 0; i < settings->concepts; i++) {
        answers = driftlet_concept_next(answers);
    }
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
