/* driftlet for an Arduino sketch: a `Driftlet` talks over Serial. examples/OwnSensor is the shortest use. */
#ifndef DRIFTLET_ARDUINO_H
#define DRIFTLET_ARDUINO_H

#include <Arduino.h>

#include "driftlet/learner.h"
#include "driftlet/sampler.h"

#if defined(__AVR__)
#error "driftlet needs a 32-bit board."
#elif defined(ARDUINO_ARDUINO_NANO33BLE)
#include "driftlet/nano33ble.h"
#elif defined(ARDUINO_ARCH_ESP32)
#include "driftlet/esp32.h"
#else
/* On other boards the sketch sets `config.device_id`, and `config.flash` if it wants updates. */
struct DriftletChip {
    void describe(driftlet_config_t &) {}
};
#endif

#if defined(ARDUINO_ARCH_MBED) && defined(SERIAL_CDC)
#include <USB/PluggableUSBSerial.h>
#endif

class DriftletArduinoBoard final : public DriftletBoard {
  public:
    void begin(driftlet_config_t &config) override {
        Serial.begin(115200);
        chip_.describe(config);
    }

    uint32_t receive(uint8_t *bytes, uint32_t size) override {
        uint32_t count = 0;
        for (int byte; count < size && Serial.available() > 0 && (byte = Serial.read()) >= 0;) {
            bytes[count++] = (uint8_t)byte;
        }
        return count;
    }

    uint32_t send(uint8_t *bytes, uint32_t size) override {
#if defined(ARDUINO_ARCH_MBED) && defined(SERIAL_CDC)
        /* Here Serial.write waits for ever on a host that has opened the port and does not read it. */
        uint32_t sent = 0;
        _SerialUSB.send_nb(bytes, size, &sent);
        return sent;
#else
        int room = Serial.availableForWrite();
        return room > 0 ? Serial.write(bytes, (uint32_t)room < size ? (uint32_t)room : size) : 0;
#endif
    }

    uint32_t now() override {
        return micros();
    }

    void sleep(uint32_t milliseconds) override {
        delay(milliseconds + 1); /* the first tick may be nearly over */
    }

  private:
    DriftletChip chip_;
};

template <uint32_t RamSize> using DriftletWithRam = DriftletOn<DriftletArduinoBoard, RamSize>;
using Driftlet = DriftletWithRam<DRIFTLET_DEFAULT_RAM>;

/* A bus that the sketch has begun: `DriftletWire<decltype(Wire)> bus(Wire);`. */
template <class TwoWire> class DriftletWire final : public DriftletBus {
  public:
    explicit DriftletWire(TwoWire &wire) : wire_(wire) {}

    bool read(uint8_t address, uint8_t first, uint8_t *bytes, uint32_t size) override {
        wire_.beginTransmission(address);
        wire_.write(first);
        if (wire_.endTransmission(false) != 0) {
            return false;
        }
        uint32_t count = wire_.requestFrom(address, (size_t)size, true);
        for (uint32_t i = 0; i < count && i < size; i++) {
            bytes[i] = (uint8_t)wire_.read();
        }
        return count == size;
    }

    bool write(uint8_t address, uint8_t place, uint8_t value) override {
        wire_.beginTransmission(address);
        wire_.write(place);
        wire_.write(value);
        return wire_.endTransmission(true) == 0;
    }

  private:
    TwoWire &wire_;
};

#endif
