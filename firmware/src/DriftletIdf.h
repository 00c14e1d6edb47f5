/* driftlet for an ESP-IDF app, from version 5.3: a `Driftlet` talks over the console's UART or USB port. */
#ifndef DRIFTLET_IDF_H
#define DRIFTLET_IDF_H

#include <driver/i2c_master.h>
#include <esp_timer.h>
#include <freertos/FreeRTOS.h>
#include <freertos/task.h>
#include <sdkconfig.h>

#include "driftlet/esp32.h"
#include "driftlet/learner.h"
#include "driftlet/sampler.h"

#if CONFIG_ESP_CONSOLE_USB_SERIAL_JTAG
#include <driver/usb_serial_jtag.h>
#elif CONFIG_ESP_CONSOLE_UART
#include <driver/uart.h>
#else
#error "driftlet talks over the console: set it to a UART or to USB Serial/JTAG."
#endif

class DriftletIdfBoard final : public DriftletBoard {
  public:
#if CONFIG_ESP_CONSOLE_USB_SERIAL_JTAG
    void begin(driftlet_config_t &config) override {
        usb_serial_jtag_driver_config_t buffers = {};
        buffers.tx_buffer_size = buffers.rx_buffer_size = BUFFER_BYTES;
        ESP_ERROR_CHECK(usb_serial_jtag_driver_install(&buffers));
        chip_.describe(config);
    }

    uint32_t receive(uint8_t *bytes, uint32_t size) override {
        return counted(usb_serial_jtag_read_bytes(bytes, size, 0));
    }

    uint32_t send(uint8_t *bytes, uint32_t size) override {
        return counted(usb_serial_jtag_write_bytes(bytes, size, 0));
    }
#else
    void begin(driftlet_config_t &config) override {
        ESP_ERROR_CHECK(uart_driver_install((uart_port_t)CONFIG_ESP_CONSOLE_UART_NUM, BUFFER_BYTES, 0, 0, nullptr, 0));
        chip_.describe(config);
    }

    uint32_t receive(uint8_t *bytes, uint32_t size) override {
        return counted(uart_read_bytes((uart_port_t)CONFIG_ESP_CONSOLE_UART_NUM, bytes, size, 0));
    }

    uint32_t send(uint8_t *bytes, uint32_t size) override {
        return counted(uart_tx_chars((uart_port_t)CONFIG_ESP_CONSOLE_UART_NUM, (const char *)bytes, size));
    }
#endif

    uint32_t now() override {
        return (uint32_t)esp_timer_get_time();
    }

    void sleep(uint32_t milliseconds) override {
        /* Rounded up, and the first tick may be nearly over. */
        vTaskDelay((milliseconds + portTICK_PERIOD_MS - 1) / portTICK_PERIOD_MS + 1);
    }

  private:
    static const int BUFFER_BYTES = 1024;

    static uint32_t counted(int result) {
        return result > 0 ? (uint32_t)result : 0;
    }

    DriftletChip chip_;
};

template <uint32_t RamSize> using DriftletWithRam = DriftletOn<DriftletIdfBoard, RamSize>;
using Driftlet = DriftletWithRam<DRIFTLET_DEFAULT_RAM>;

/* One chip at a time, at 400 kHz, on a bus that the app has made. */
class DriftletI2c final : public DriftletBus {
  public:
    void begin(i2c_master_bus_handle_t bus) {
        bus_ = bus;
    }

    bool read(uint8_t address, uint8_t first, uint8_t *bytes, uint32_t size) override {
        return choose(address) && i2c_master_transmit_receive(chip_, &first, 1, bytes, size, TIMEOUT_MS) == ESP_OK;
    }

    bool write(uint8_t address, uint8_t place, uint8_t value) override {
        const uint8_t bytes[] = {place, value};
        return choose(address) && i2c_master_transmit(chip_, bytes, sizeof bytes, TIMEOUT_MS) == ESP_OK;
    }

  private:
    static const int TIMEOUT_MS = 20;

    bool choose(uint8_t address) {
        if (chip_ && address != address_ && i2c_master_bus_rm_device(chip_) == ESP_OK) {
            chip_ = nullptr;
        }
        if (!chip_) {
            i2c_device_config_t chip = {};
            chip.dev_addr_length = I2C_ADDR_BIT_LEN_7;
            chip.device_address = address_ = address;
            chip.scl_speed_hz = 400000;
            return i2c_master_bus_add_device(bus_, &chip, &chip_) == ESP_OK;
        }
        return address == address_;
    }

    i2c_master_bus_handle_t bus_ = nullptr;
    i2c_master_dev_handle_t chip_ = nullptr;
    uint8_t address_ = 0;
};

#endif
