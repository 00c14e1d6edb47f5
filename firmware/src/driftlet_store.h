/* Two flash slots, each a header and a blob. A header is written last, so a power cut leaves a slot whole or void. */
#ifndef DRIFTLET_STORE_H
#define DRIFTLET_STORE_H

#include "driftlet_blob.h"

#define DRIFTLET_SLOT_MAGIC 0x534c4644U /* "DFLS" */
#define DRIFTLET_SLOT_VERSION 1
#define DRIFTLET_WRITE_SIZE 16 /* every write starts at a multiple of this, and is a multiple of it long */

/* The flash that holds updates. Offsets count from the start of slot 0 or 1. No byte is written twice between erases.
 */
typedef struct driftlet_flash {
    /* Where the slot can be read, 4-aligned. It is asked again after writing, and must then show what was written. The
     * other slot must stay where it was. */
    const void *(*map)(const struct driftlet_flash *flash, uint32_t slot);
    /* Erases one sector. Returns whether that worked, as `write` does. */
    bool (*erase)(const struct driftlet_flash *flash, uint32_t slot, uint32_t offset);
    /* Writes at most 256 bytes, from 4-aligned RAM. They may cross a page or a sector. */
    bool (*write)(const struct driftlet_flash *flash, uint32_t slot, uint32_t offset, const void *bytes, uint32_t size);
    void *context;
    uint32_t slot_size;   /* a multiple of the sector size; a blob may take all but 32 bytes */
    uint32_t sector_size; /* at least 32 */
} driftlet_flash_t;

/* Slots in `2 * slot_size` bytes of 4-aligned RAM, for a board with no flash to spare: updates last until the power
 * goes. `slot_size` is a multiple of 256. */
driftlet_flash_t driftlet_ram_flash(void *memory, uint32_t slot_size);

typedef enum driftlet_source {
    DRIFTLET_SOURCE_SLOT_0,
    DRIFTLET_SOURCE_SLOT_1,
    DRIFTLET_SOURCE_BUILT_IN,
    DRIFTLET_SOURCE_NONE
} driftlet_source_t;

/* The start of a slot. The blob follows it. */
typedef struct driftlet_slot {
    uint32_t magic;
    uint16_t version;
    uint16_t concept_id; /* at which the model starts */
    uint32_t generation; /* one more than the other slot's */
    uint32_t built_in;   /* the CRC of the built-in model that this one replaces; 0 for none */
    uint32_t model;      /* the CRC of the blob */
    uint32_t reserved[2];
    uint32_t crc; /* of the above */
} driftlet_slot_t;

/* A blob on its way into a slot. */
typedef struct driftlet_update {
    uint32_t slot;
    uint32_t size; /* of the blob; 0 if there is no update */
    uint32_t written, erased;
} driftlet_update_t;

/* The largest blob that fits. */
uint32_t driftlet_store_capacity(const driftlet_flash_t *flash);

/* The slot's header, or NULL if it has no good one. Its blob is not checked. */
const driftlet_slot_t *driftlet_store_header(const driftlet_flash_t *flash, uint32_t slot);

/* Where the slot's blob is. */
const driftlet_blob_t *driftlet_store_blob(const driftlet_flash_t *flash, uint32_t slot);

/* Touches no flash yet. */
driftlet_error_t driftlet_store_begin(const driftlet_flash_t *flash, driftlet_update_t *update, uint32_t slot,
                                      uint32_t size);

/* Writes the blob's next bytes, and erases sectors as it comes to them. */
driftlet_error_t driftlet_store_append(const driftlet_flash_t *flash, driftlet_update_t *update, const void *bytes,
                                       uint32_t size);

/* Makes a slot that holds a blob the newest. */
driftlet_error_t driftlet_store_seal(const driftlet_flash_t *flash, uint32_t slot, uint16_t concept_id,
                                     uint32_t built_in);

#endif
