/* From an accelerometer's FIFO to a device, with every gap declared. */
#ifndef DRIFTLET_SAMPLER_H
#define DRIFTLET_SAMPLER_H

#include "accelerometers.h"
#include "device.h"

struct DriftletSampling {
    float rateHz;     /* the chip takes the nearest rate that it has */
    const char *axes; /* one to three of x, y and z, in the order of the model's channels */
    float unitsPerG;  /* 1 for a model trained in g; 9.80665 for one in m/s2 */
};

class DriftletSampler {
  public:
    /* It reads the first chip that answers. */
    DriftletSampler(DriftletDevice &device, DriftletAccelerometer &chip, DriftletAccelerometer *other = nullptr)
        : device_(device), chips_{&chip, other} {}

    /* Measures the chip's true rate, which takes a second, and begins the device. A model for another rate does not
     * start. With no chip the device begins all the same, reports a sensor fault, and keeps looking. */
    driftlet_error_t begin(DriftletModel model, DriftletSampling sampling) {
        model_ = model;
        sampling_ = sampling;
        rateHz_ = sampling.rateHz;
        for (channels_ = 0; channels_ < 3 && axis(channels_) < 3;) {
            channels_++;
        }
        measured_ = connect() && measure();
        chip_ = measured_ ? chip_ : nullptr;
        return beginDevice();
    }

    /* Takes what the FIFO holds, and serves the link. Call it before the FIFO fills, or readings are lost. */
    void poll() {
        if (!chip_) {
            search();
        } else if (!drain()) {
            chip_ = chip_->flush() && since(heard_) < SILENCE ? chip_ : nullptr;
            declareLoss();
        }
        device_.poll();
    }

    /* As measured, once a chip has answered. */
    float rateHz() const {
        return rateHz_;
    }

  private:
    static const uint32_t SECOND = 1000000;
    static const uint32_t SILENCE = SECOND / 2; /* after which the chip has reset or gone, and is started again */

    uint32_t axis(uint32_t channel) const {
        return (uint32_t)((sampling_.axes[channel] | 0x20) - 'x');
    }

    uint32_t since(uint32_t then) const {
        return device_.board().now() - then;
    }

    float readingsIn(uint32_t microseconds) const {
        return (float)microseconds * rateHz_ / SECOND;
    }

    driftlet_error_t beginDevice() {
        float scale = DriftletAccelerometer::COUNTS_PER_G / sampling_.unitsPerG;
        driftlet_error_t error = device_.begin(model_, {channels_, false, (uint32_t)(rateHz_ * 1000 + 0.5F), scale});
        chip_ = chip_ && chip_->flush() ? chip_ : nullptr;
        heard_ = accounted_ = device_.board().now();
        return error;
    }

    bool connect() {
        for (DriftletAccelerometer *chip : chips_) {
            if (chip && chip->start(device_.board(), sampling_.rateHz)) {
                device_.board().sleep(100); /* for its filter to settle */
                chip_ = chip->flush() ? chip : nullptr;
                break;
            }
        }
        heard_ = device_.board().now();
        return chip_ != nullptr;
    }

    /* Counts readings from one arrival to another, about a second later. */
    bool measure() {
        DriftletBoard &board = device_.board();
        uint32_t start = board.now(), first = 0, last = 0, total = 0;
        for (bool arrived = false; since(start) < SECOND; board.sleep(1)) {
            uint32_t count, now = board.now();
            if (!chip_->waiting(count) || count >= chip_->depth() || !take(count, now, false)) {
                return false;
            }
            if (count) {
                total += arrived ? count : 0;
                first = arrived ? first : now;
                last = now;
                arrived = true;
            }
        }
        rateHz_ = total ? (float)total * SECOND / (float)(last - first) : rateHz_;
        return total != 0;
    }

    /* Reads `count` readings that were waiting at `then`, unless the FIFO may have overflowed meanwhile. */
    bool take(uint32_t count, uint32_t then, bool use) {
        while (count) {
            int16_t readings[3 * DriftletAccelerometer::MOST_READINGS];
            uint32_t part = count < sizeof readings / 6 ? count : sizeof readings / 6;
            bool good = chip_->read(readings, part);
            if (!good || (use && (float)count + readingsIn(since(then)) >= (float)chip_->depth())) {
                return false;
            }
            for (uint32_t i = 0; use && i < part; i++) {
                add(readings + 3 * i);
            }
            count -= part;
        }
        return true;
    }

    /* A model with no scale was trained on the chip's own counts. */
    void add(const int16_t *reading) {
        bool scaled = device_.core()->sensor.counts_per_unit > 0;
        float gain = scaled ? sampling_.unitsPerG / DriftletAccelerometer::COUNTS_PER_G : 1, values[3] = {};
        for (uint32_t channel = 0; channel < channels_; channel++) {
            values[channel] = gain * (float)reading[axis(channel)];
        }
        device_.add(values);
    }

    /* Returns whether nothing was lost. */
    bool drain() {
        uint32_t count, now = device_.board().now();
        if (!chip_->waiting(count)) {
            return false;
        }
        if (!count) {
            return now - heard_ < SILENCE;
        }
        bool whole = count < chip_->depth() && take(count, now, true);
        heard_ = device_.board().now();
        if (!whole) {
            return false;
        }
        accounted_ = now;
        device_.keptUp();
        return true;
    }

    void declareLoss() {
        uint32_t lost = (uint32_t)readingsIn(since(accounted_));
        accounted_ += (uint32_t)((float)lost * SECOND / rateHz_);
        device_.lose(lost);
    }

    void search() {
        if (since(heard_) >= SECOND && connect() && !measured_) {
            measured_ = measure();
            if (measured_) {
                beginDevice(); /* again, so that the model is checked against the true rate */
            } else {
                chip_ = nullptr;
                heard_ = device_.board().now();
            }
        }
        declareLoss();
    }

    DriftletDevice &device_;
    DriftletAccelerometer *chips_[2];
    DriftletAccelerometer *chip_ = nullptr;
    DriftletModel model_ = {};
    DriftletSampling sampling_ = {};
    float rateHz_ = 0;
    uint32_t heard_ = 0;     /* when the chip last had readings, or was looked for */
    uint32_t accounted_ = 0; /* up to when every reading has been added or declared lost */
    uint16_t channels_ = 0;
    bool measured_ = false;
};

#endif
