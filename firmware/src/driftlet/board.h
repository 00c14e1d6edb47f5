/* What the C++ classes need of a board. */
#ifndef DRIFTLET_BOARD_H
#define DRIFTLET_BOARD_H

#include "../driftlet.h"

class DriftletBoard {
  public:
    /* Opens the link, and fills in what the board knows and the application has left at zero: flash and ids. */
    virtual void begin(driftlet_config_t &config) = 0;

    /* Neither waits. Each returns how many bytes it moved. */
    virtual uint32_t receive(uint8_t *bytes, uint32_t size) = 0;
    virtual uint32_t send(uint8_t *bytes, uint32_t size) = 0;

    /* Microseconds, which wrap. */
    virtual uint32_t now() = 0;

    /* For at least that long. */
    virtual void sleep(uint32_t milliseconds) = 0;

  protected:
    ~DriftletBoard() = default;
};

/* An I2C bus. Each call returns whether it worked. */
class DriftletBus {
  public:
    static const uint32_t MOST_BYTES = 96; /* in one read: the ESP32's Wire holds 128 */

    virtual bool read(uint8_t address, uint8_t first, uint8_t *bytes, uint32_t size) = 0;
    virtual bool write(uint8_t address, uint8_t place, uint8_t value) = 0;

  protected:
    ~DriftletBus() = default;
};

#endif
