/* Three I2C accelerometers, each read through its FIFO at a range of 8 g. */
#ifndef DRIFTLET_ACCELEROMETERS_H
#define DRIFTLET_ACCELEROMETERS_H

#include "board.h"

/* Each call returns whether it worked. */
class DriftletAccelerometer {
  public:
    static const uint32_t COUNTS_PER_G = 4096;
    static const uint32_t MOST_READINGS = DriftletBus::MOST_BYTES / 6; /* in one `read` */

    /* Looks for the chip, and starts it at the nearest rate that it has. Fails at once if it is not there. */
    virtual bool start(DriftletBoard &board, float rateHz) = 0;

    /* Empties the FIFO. */
    virtual bool flush() = 0;

    /* Counts the readings in the FIFO. */
    virtual bool waiting(uint32_t &count) = 0;

    /* Takes the oldest `count` readings, as x, y and z. */
    virtual bool read(int16_t *readings, uint32_t count) = 0;

    /* A FIFO that holds this many readings may have lost some. */
    uint32_t depth() const {
        return depth_;
    }

  protected:
    struct Setting {
        uint8_t place, value;
    };

    DriftletAccelerometer(DriftletBus &bus, uint8_t address, uint32_t depth)
        : bus_(bus), address_(address), depth_(depth) {}
    ~DriftletAccelerometer() = default;

    bool set(uint8_t place, uint8_t value) {
        return bus_.write(address_, place, value);
    }

    /* A chip that is saving power needs a rest after each write. */
    template <uint32_t Count> bool set(DriftletBoard &board, const Setting (&settings)[Count]) {
        for (const Setting &setting : settings) {
            if (!set(setting.place, setting.value)) {
                return false;
            }
            board.sleep(1);
        }
        return true;
    }

    /* The register's value, or -1. */
    int get(uint8_t place) {
        uint8_t value;
        return bus_.read(address_, place, &value, 1) ? value : -1;
    }

    bool words(uint8_t first, int16_t *values, uint32_t count, bool highFirst) {
        uint8_t bytes[DriftletBus::MOST_BYTES];
        if (!bus_.read(address_, first, bytes, 2 * count)) {
            return false;
        }
        for (uint32_t i = 0; i < count; i++) {
            values[i] = (int16_t)(bytes[2 * i + !highFirst] << 8 | bytes[2 * i + highFirst]);
        }
        return true;
    }

    /* How often, up to `most`, to double `lowest` to come nearest to `rate`. */
    static uint8_t doublings(float lowest, float rate, uint8_t most) {
        uint8_t count = 0;
        for (; count < most && 1.414F * lowest < rate; count++) {
            lowest *= 2;
        }
        return count;
    }

    DriftletBus &bus_;
    uint8_t address_;
    uint32_t depth_;
};

/* On the first Nano 33 BLE and BLE Sense: 119, 238, 476 or 952 Hz. */
class DriftletLsm9ds1 final : public DriftletAccelerometer {
  public:
    explicit DriftletLsm9ds1(DriftletBus &bus) : DriftletAccelerometer(bus, 0x6b, 32) {}

    bool start(DriftletBoard &board, float rateHz) override {
        if (get(WHO_AM_I) != 0x68 || !set(CTRL_REG8, 0x05)) { /* reset, and step through addresses */
            return false;
        }
        board.sleep(10);
        uint8_t rate = 3 + doublings(119, rateHz, 3);
        /* The gyroscope stays off, so the FIFO holds only acceleration, and a long read wraps around its axes. */
        const Setting settings[] = {{CTRL_REG6_XL, (uint8_t)(rate << 5 | 3 << 3)}, {CTRL_REG9, 0x02}};
        return set(board, settings);
    }

    bool flush() override {
        return set(FIFO_CTRL, 0x00) && set(FIFO_CTRL, 0xc0); /* bypass, then continuous */
    }

    bool waiting(uint32_t &count) override {
        int status = get(FIFO_SRC);
        count = status & 0x40 ? depth_ : status & 0x3f;
        return status >= 0;
    }

    bool read(int16_t *readings, uint32_t count) override {
        return words(OUT_X_XL, readings, 3 * count, false);
    }

  private:
    enum : uint8_t {
        WHO_AM_I = 0x0f,
        CTRL_REG6_XL = 0x20,
        CTRL_REG8 = 0x22,
        CTRL_REG9 = 0x23,
        OUT_X_XL = 0x28,
        FIFO_CTRL = 0x2e,
        FIFO_SRC = 0x2f
    };
};

/* On the Nano 33 BLE Rev2 and BLE Sense Rev2, with the axes that Arduino's library gives it there: 100, 200, 400, 800
 * or 1600 Hz. The chip works only once it has Bosch's firmware, which `load` must give it. */
class DriftletBmi270 final : public DriftletAccelerometer {
  public:
    DriftletBmi270(DriftletBus &bus, void (*load)()) : DriftletAccelerometer(bus, 0x68, 330), load_(load) {}

    bool start(DriftletBoard &board, float rateHz) override {
        if (get(CHIP_ID) != 0x24) {
            return false;
        }
        load_();
        uint8_t rate = 8 + doublings(100, rateHz, 4);
        uint8_t filter = rate == 8 ? 1 : 2; /* at 100 Hz as in Arduino's library, to agree with what that records */
        const Setting settings[] = {
            {PWR_CONF, 0x02}, /* no power saving */
            {PWR_CTRL, 0x04}, /* the accelerometer alone */
            {ACC_CONF, (uint8_t)(0x80 | filter << 4 | rate)},
            {ACC_RANGE, 0x02},
            {FIFO_DOWNS, 0x80},    /* every reading, filtered */
            {FIFO_CONFIG_0, 0x00}, /* no time stamps */
            {FIFO_CONFIG_1, 0x40}, /* acceleration, without headers */
        };
        return (get(INTERNAL_STATUS) & 0x0f) == 1 && set(board, settings);
    }

    bool flush() override {
        return set(COMMAND, 0xb0);
    }

    bool waiting(uint32_t &count) override {
        int16_t size = 0;
        bool good = words(FIFO_LENGTH, &size, 1, false);
        count = (size & 0x3fff) / 6;
        return good;
    }

    bool read(int16_t *readings, uint32_t count) override {
        if (!words(FIFO_DATA, readings, 3 * count, false)) {
            return false;
        }
        for (; count; count--, readings += 3) {
            int16_t x = negated(readings[1]);
            readings[1] = negated(readings[0]);
            readings[0] = x;
        }
        return true;
    }

  private:
    enum : uint8_t {
        CHIP_ID = 0x00,
        INTERNAL_STATUS = 0x21,
        FIFO_LENGTH = 0x24,
        FIFO_DATA = 0x26,
        ACC_CONF = 0x40,
        ACC_RANGE = 0x41,
        FIFO_DOWNS = 0x45,
        FIFO_CONFIG_0 = 0x48,
        FIFO_CONFIG_1 = 0x49,
        PWR_CONF = 0x7c,
        PWR_CTRL = 0x7d,
        COMMAND = 0x7e
    };

    static int16_t negated(int16_t value) {
        return (int16_t)(value == INT16_MIN ? INT16_MAX : -value);
    }

    void (*load_)();
};

/* At either of its addresses: 1000 Hz divided by 1 to 100. Many boards sold as an MPU-6050 carry an MPU-6500 or
 * MPU-9250, so those are taken too. */
class DriftletMpu6050 final : public DriftletAccelerometer {
  public:
    explicit DriftletMpu6050(DriftletBus &bus) : DriftletAccelerometer(bus, 0x68, 0) {}

    bool start(DriftletBoard &board, float rateHz) override {
        if (!identify()) {
            address_ ^= 1;
            if (!identify()) {
                return false;
            }
        }
        if (!set(PWR_MGMT_1, 0x80)) { /* reset */
            return false;
        }
        board.sleep(100);
        uint8_t divider = rateHz > 1000 ? 1 : rateHz < 10 ? 100 : (uint8_t)(1000 / rateHz + 0.5F);
        uint8_t filter = 1; /* 184 Hz, and each step about halves it */
        for (uint32_t most = 2; filter < 6 && divider > most; most = 2 * most + 1) {
            filter++;
        }
        const Setting settings[] = {
            {PWR_MGMT_1, 0x01}, /* awake, on the gyroscope's steadier clock */
            {SMPLRT_DIV, (uint8_t)(divider - 1)},
            {FILTER, filter},
            {ACCEL_CONFIG, 2 << 3},
            {FIFO_EN, 0x08},
        };
        return set(board, settings) && (original_ || set(ACCEL_CONFIG_2, filter));
    }

    bool flush() override {
        return set(USER_CTRL, 0x00) && set(USER_CTRL, 0x04) && set(USER_CTRL, 0x40); /* it resets only while off */
    }

    bool waiting(uint32_t &count) override {
        int16_t size = 0;
        bool good = words(FIFO_COUNT, &size, 1, true);
        count = (size & 0x1fff) / 6;
        return good;
    }

    bool read(int16_t *readings, uint32_t count) override {
        return words(FIFO_R_W, readings, 3 * count, true);
    }

  private:
    enum : uint8_t {
        SMPLRT_DIV = 0x19,
        FILTER = 0x1a,
        ACCEL_CONFIG = 0x1c,
        ACCEL_CONFIG_2 = 0x1d,
        FIFO_EN = 0x23,
        USER_CTRL = 0x6a,
        PWR_MGMT_1 = 0x6b,
        FIFO_COUNT = 0x72,
        FIFO_R_W = 0x74,
        WHO_AM_I = 0x75
    };

    bool identify() {
        int chip = get(WHO_AM_I);
        original_ = chip == 0x68;
        depth_ = (original_ ? 1024 : 512) / 6;
        return original_ || chip == 0x70 || chip == 0x71 || chip == 0x73;
    }

    bool original_ = false;
};

#endif
