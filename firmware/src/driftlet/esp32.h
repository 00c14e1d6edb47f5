/* Flash and ids on the ESP32 family, under Arduino or ESP-IDF. */
#ifndef DRIFTLET_ESP32_H
#define DRIFTLET_ESP32_H

#include "../driftlet.h"

#include <esp_idf_version.h>
#include <esp_mac.h>
#include <esp_partition.h>
#include <esp_random.h>

class DriftletChip {
  public:
    /* The slots are the halves of the data partition named "driftlet". Without one, updates are refused. */
    void describe(driftlet_config_t &config) {
        partition_ = esp_partition_find_first(ESP_PARTITION_TYPE_DATA, ESP_PARTITION_SUBTYPE_ANY, "driftlet");
        if (!config.flash.slot_size && partition_ && mapPartition()) {
            uint32_t size = partition_->size / (2 * SECTOR_BYTES) * SECTOR_BYTES;
            config.flash = {locate, erase, program, this, size, SECTOR_BYTES};
        }
        uint8_t address[8] = {}; /* six bytes on most chips */
        if (!config.device_id && esp_efuse_mac_get_default(address) == ESP_OK) {
            for (uint8_t byte : address) {
                config.device_id = config.device_id << 8 | byte;
            }
        }
        config.boot_id = config.boot_id ? config.boot_id : esp_random();
    }

  private:
    static const uint32_t SECTOR_BYTES = 4096;

    /* For good. The flash driver clears the cache over whatever it writes, so the mapping stays true. */
    bool mapPartition() {
#if ESP_IDF_VERSION_MAJOR >= 5
        esp_partition_mmap_handle_t handle;
        return esp_partition_mmap(partition_, 0, partition_->size, ESP_PARTITION_MMAP_DATA, &start_, &handle) == ESP_OK;
#else
        spi_flash_mmap_handle_t handle;
        return esp_partition_mmap(partition_, 0, partition_->size, SPI_FLASH_MMAP_DATA, &start_, &handle) == ESP_OK;
#endif
    }

    static DriftletChip &of(const driftlet_flash_t *flash) {
        return *static_cast<DriftletChip *>(flash->context);
    }

    static const void *locate(const driftlet_flash_t *flash, uint32_t slot) {
        return static_cast<const uint8_t *>(of(flash).start_) + slot * flash->slot_size;
    }

    static bool erase(const driftlet_flash_t *flash, uint32_t slot, uint32_t offset) {
        offset += slot * flash->slot_size;
        return esp_partition_erase_range(of(flash).partition_, offset, SECTOR_BYTES) == ESP_OK;
    }

    static bool program(const driftlet_flash_t *flash, uint32_t slot, uint32_t offset, const void *bytes,
                        uint32_t size) {
        return esp_partition_write(of(flash).partition_, slot * flash->slot_size + offset, bytes, size) == ESP_OK;
    }

    const esp_partition_t *partition_ = nullptr;
    const void *start_ = nullptr;
};

#endif
