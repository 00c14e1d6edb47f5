#include "driftlet_device.h"

#define SECTOR_SIZE 256

static uint8_t *place(const driftlet_flash_t *flash, uint32_t slot) {
    return (uint8_t *)flash->context + slot * flash->slot_size;
}

static const void *map_ram(const driftlet_flash_t *flash, uint32_t slot) {
    return place(flash, slot);
}

static bool erase_ram(const driftlet_flash_t *flash, uint32_t slot, uint32_t offset) {
    memset(place(flash, slot) + offset, 0xff, SECTOR_SIZE);
    return true;
}

static bool write_ram(const driftlet_flash_t *flash, uint32_t slot, uint32_t offset, const void *bytes, uint32_t size) {
    memcpy(place(flash, slot) + offset, bytes, size);
    return true;
}

driftlet_flash_t driftlet_ram_flash(void *memory, uint32_t slot_size) {
    driftlet_flash_t flash;
    flash.map = map_ram;
    flash.erase = erase_ram;
    flash.write = write_ram;
    flash.context = memory;
    flash.slot_size = slot_size;
    flash.sector_size = SECTOR_SIZE;
    return flash;
}
