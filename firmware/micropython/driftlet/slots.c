/* Files cannot be read in place, so each slot has a copy in RAM. The store seals a slot by writing its start, and voids
 * it by erasing its start: only those reach the file, through `keep(slot, size)`. */
#include "core.h"

#define SECTOR_SIZE 256

static bool keep_file(core_t *self, uint32_t slot, uint32_t size) {
    mp_obj_t arguments[] = {MP_OBJ_NEW_SMALL_INT(slot), MP_OBJ_NEW_SMALL_INT(size)};
    return mp_obj_is_true(mp_call_function_n_kw(self->keep, 2, 0, arguments));
}

static const void *map_slot(const driftlet_flash_t *flash, uint32_t slot) {
    const core_t *self = flash->context;
    return self->slots[slot];
}

static bool erase_slot(const driftlet_flash_t *flash, uint32_t slot, uint32_t offset) {
    core_t *self = flash->context;
    if (!offset && !keep_file(self, slot, 0)) {
        return false;
    }
    memset(self->slots[slot] + offset, 0, SECTOR_SIZE);
    return true;
}

static bool write_slot(const driftlet_flash_t *flash, uint32_t slot, uint32_t offset, const void *bytes,
                       uint32_t size) {
    core_t *self = flash->context;
    memcpy(self->slots[slot] + offset, bytes, size);
    if (offset || keep_file(self, slot, sizeof(driftlet_slot_t) + driftlet_store_blob(flash, slot)->size)) {
        return true;
    }
    memset(self->slots[slot], 0, size);
    return false;
}

driftlet_flash_t driftlet_core_flash(core_t *self, mp_obj_t copies, mp_obj_t keep) {
    driftlet_flash_t flash;
    flash.map = map_slot;
    flash.erase = erase_slot;
    flash.write = write_slot;
    flash.context = self;
    flash.slot_size = 0U - SECTOR_SIZE;
    flash.sector_size = SECTOR_SIZE;
    self->keep = keep;
    for (uint32_t slot = 0; slot < 2; slot++) {
        mp_buffer_info_t buffer;
        mp_get_buffer_raise(mp_obj_subscr(copies, MP_OBJ_NEW_SMALL_INT(slot), MP_OBJ_SENTINEL), &buffer, MP_BUFFER_RW);
        self->slots[slot] = buffer.buf;
        flash.slot_size = MIN(flash.slot_size, buffer.len & (0U - SECTOR_SIZE));
    }
    return flash;
}
