#include "driftlet_store.h"

#include "driftlet_crc.h"

#include <stddef.h>

uint32_t driftlet_store_capacity(const driftlet_flash_t *flash) {
    bool usable = flash->sector_size >= sizeof(driftlet_slot_t) && flash->slot_size >= flash->sector_size;
    return usable ? flash->slot_size - (uint32_t)sizeof(driftlet_slot_t) : 0;
}

static uint32_t header_crc(const driftlet_slot_t *header) {
    return driftlet_crc(0, header, offsetof(driftlet_slot_t, crc));
}

const driftlet_slot_t *driftlet_store_header(const driftlet_flash_t *flash, uint32_t slot) {
    const driftlet_slot_t *header = driftlet_store_capacity(flash) ? flash->map(flash, slot) : NULL;
    bool good = header && header->magic == DRIFTLET_SLOT_MAGIC && header->version == DRIFTLET_SLOT_VERSION &&
                header->crc == header_crc(header);
    return good ? header : NULL;
}

const driftlet_blob_t *driftlet_store_blob(const driftlet_flash_t *flash, uint32_t slot) {
    const driftlet_slot_t *header = flash->map(flash, slot);
    return header ? (const driftlet_blob_t *)(header + 1) : NULL;
}

driftlet_error_t driftlet_store_begin(const driftlet_flash_t *flash, driftlet_update_t *update, uint32_t slot,
                                      uint32_t size) {
    update->size = update->written = update->erased = 0;
    if (size < sizeof(driftlet_blob_t)) {
        return DRIFTLET_ERROR_FORMAT;
    }
    if (size > driftlet_store_capacity(flash)) {
        return DRIFTLET_ERROR_SIZE;
    }
    update->slot = slot;
    update->size = size;
    return DRIFTLET_OK;
}

driftlet_error_t driftlet_store_append(const driftlet_flash_t *flash, driftlet_update_t *update, const void *bytes,
                                       uint32_t size) {
    if (!size || size & (DRIFTLET_WRITE_SIZE - 1) || update->written + size >= update->size + DRIFTLET_WRITE_SIZE) {
        return DRIFTLET_ERROR_COMMAND;
    }
    uint32_t offset = (uint32_t)sizeof(driftlet_slot_t) + update->written;
    bool good = true;
    for (; good && update->erased < offset + size; update->erased += flash->sector_size) {
        good = flash->erase(flash, update->slot, update->erased);
    }
    if (!good || !flash->write(flash, update->slot, offset, bytes, size)) {
        update->size = 0;
        return DRIFTLET_ERROR_FLASH;
    }
    update->written += size;
    return DRIFTLET_OK;
}

driftlet_error_t driftlet_store_seal(const driftlet_flash_t *flash, uint32_t slot, uint16_t concept_id,
                                     uint32_t built_in) {
    const driftlet_slot_t *other = driftlet_store_header(flash, slot ^ 1);
    driftlet_slot_t header = {DRIFTLET_SLOT_MAGIC, DRIFTLET_SLOT_VERSION, concept_id, 1, built_in, 0, {0, 0}, 0};
    header.generation += other ? other->generation : 0;
    header.model = driftlet_store_blob(flash, slot)->crc;
    header.crc = header_crc(&header);
    /* What the next boot will find counts, whatever the callback says. */
    (void)flash->write(flash, slot, 0, &header, sizeof header);
    const driftlet_slot_t *written = driftlet_store_header(flash, slot);
    return written && written->crc == header.crc ? DRIFTLET_OK : DRIFTLET_ERROR_FLASH;
}
