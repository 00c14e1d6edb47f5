/* Flash and ids on the Arduino Nano 33 BLE. */
#ifndef DRIFTLET_NANO33BLE_H
#define DRIFTLET_NANO33BLE_H

#include "../driftlet.h"

#include <Arduino.h>
#include <drivers/FlashIAP.h>

class DriftletChip {
  public:
    void describe(driftlet_config_t &config) {
        if (!config.flash.slot_size && memory_.init() == 0) {
            /* FlashIAP guards nothing. The bootloader lies below the sketch, and the slots end the flash. */
            start_ = memory_.get_flash_start() + memory_.get_flash_size() - 2 * SLOT_SIZE;
            if (FLASHIAP_APP_ROM_END_ADDR <= start_) {
                config.flash = {locate, erase, program, this, SLOT_SIZE, memory_.get_sector_size(start_)};
            }
        }
        if (!config.device_id) {
            config.device_id = (uint64_t)NRF_FICR->DEVICEID[1] << 32 | NRF_FICR->DEVICEID[0];
        }
        config.boot_id = config.boot_id ? config.boot_id : randomWord();
    }

  private:
    static const uint32_t SLOT_SIZE = 128 * 1024;

    static uint32_t randomWord() {
        uint32_t word = 0;
        NRF_RNG->CONFIG = 1; /* without bias */
        NRF_RNG->TASKS_START = 1;
        for (uint32_t i = 0; i < 4; i++) {
            NRF_RNG->EVENTS_VALRDY = 0;
            while (!NRF_RNG->EVENTS_VALRDY) {
            }
            word = word << 8 | NRF_RNG->VALUE;
        }
        NRF_RNG->TASKS_STOP = 1;
        return word;
    }

    static DriftletChip &of(const driftlet_flash_t *flash) {
        return *static_cast<DriftletChip *>(flash->context);
    }

    static uintptr_t address(const driftlet_flash_t *flash, uint32_t slot) {
        return of(flash).start_ + slot * SLOT_SIZE;
    }

    static const void *locate(const driftlet_flash_t *flash, uint32_t slot) {
        return reinterpret_cast<const void *>(address(flash, slot));
    }

    static bool erase(const driftlet_flash_t *flash, uint32_t slot, uint32_t offset) {
        return of(flash).memory_.erase(address(flash, slot) + offset, flash->sector_size) == 0;
    }

    static bool program(const driftlet_flash_t *flash, uint32_t slot, uint32_t offset, const void *bytes,
                        uint32_t size) {
        return of(flash).memory_.program(bytes, address(flash, slot) + offset, size) == 0;
    }

    mbed::FlashIAP memory_;
    uintptr_t start_ = 0;
};

#endif
