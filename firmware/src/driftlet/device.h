/* driftlet.h as a C++ class, with its link served through a board. */
#ifndef DRIFTLET_DEVICE_CLASS_H
#define DRIFTLET_DEVICE_CLASS_H

#include "../driftlet_value.h"
#include "board.h"

/* A built-in model. `{}` is none. */
struct DriftletModel {
    const void *blob;
    uint32_t size;
    uint16_t conceptId;
};

/* The model of driftlet_model.h. */
#define DRIFTLET_MODEL (DriftletModel{driftlet_model, sizeof driftlet_model, DRIFTLET_MODEL_CONCEPT})

#define DRIFTLET_DEFAULT_RAM 49152

class DriftletDevice {
  public:
    /* Set a field before `begin` to override it: on_event and context, flash or device_id. */
    driftlet_config_t config = {};

    DriftletDevice(const DriftletDevice &) = delete;
    DriftletDevice &operator=(const DriftletDevice &) = delete;

    /* On an error the device still talks to a host, and takes an update. */
    driftlet_error_t begin(DriftletModel model, driftlet_sensor_t sensor = {}) {
        if (started_) {
            config.boot_id += config.boot_id == UINT32_MAX ? 2 : config.boot_id != 0;
        } else {
            board_.begin(config);
        }
        driftlet_config_t own = config;
        own.model = model.blob;
        own.model_size = model.size;
        own.concept_id = model.conceptId;
        own.sensor = sensor;
        own.on_event = notice;
        own.now = now;
        own.context = this;
        started_ = true;
        faulty_ = pacing_ = false;
        sent_ = pending_ = 0;
        return driftlet_start(&device_, &own);
    }

    /* With no model, for `driftlet record`. A signal's values are kept as int16, `countsPerUnit` to the unit. */
    driftlet_error_t begin(uint16_t channels, float rateHz, float countsPerUnit) {
        return begin({}, {channels, false, (uint32_t)(rateHz * 1000 + 0.5F), countsPerUnit});
    }

    /* For a sensor with no clock of its own: true once in each period of the model's rate, and never if it has none.
     * Readings that the caller came too late for are declared missing. */
    bool due() {
        uint32_t now = board_.now(), rate = device_.sensor.rate_millihertz;
        phase_ = pacing_ ? phase_ + (uint64_t)(now - paced_) * rate : PERIOD;
        paced_ = now;
        pacing_ = rate != 0;
        if (!pacing_ || phase_ < PERIOD) {
            return false;
        }
        if (phase_ >= 2 * PERIOD) {
            lose((uint32_t)(phase_ / PERIOD) - 1);
        }
        phase_ %= PERIOD;
        keptUp();
        return true;
    }

    /* One reading or row, in the units that the model was trained on. Returns whether there is a new result. */
    bool add(const float *values) {
        return driftlet_add_values(&device_, values);
    }

    /* The same, where there is one channel. */
    bool add(float value) {
        return device_.sensor.channels == 1 ? add(&value) : driftlet_missing(&device_, 1) != 0;
    }

    /* Declares lost readings. Those that were lost to the host's commands, such as an erase, are no sensor fault. */
    void lose(uint32_t readings) {
        uint64_t excused = (uint64_t)busy_ * device_.sensor.rate_millihertz / PERIOD;
        driftlet_missing(&device_, readings > excused ? readings - (uint32_t)excused : 0);
        busy_ = 0;
    }

    /* Says that so many microseconds went on work of the core's own, as they do on the host's commands. */
    void excuse(uint32_t microseconds) {
        busy_ += microseconds;
    }

    /* Says that no reading has been lost up to now. */
    void keptUp() {
        busy_ = 0;
    }

    /* Serves the link. Call it at least every few milliseconds. It waits only for flash, during an update. */
    void poll() {
        uint8_t bytes[64];
        for (uint32_t turn = 0, size; turn < TURNS && (size = board_.receive(bytes, sizeof bytes)); turn++) {
            uint32_t before = board_.now();
            driftlet_receive(&device_, bytes, size);
            busy_ += board_.now() - before;
        }
        for (uint32_t turn = 0; turn < TURNS; turn++) {
            if (sent_ == pending_) {
                sent_ = 0;
                pending_ = driftlet_transmit(&device_, outgoing_, sizeof outgoing_);
            }
            sent_ += pending_ ? board_.send(outgoing_ + sent_, pending_ - sent_) : 0;
            if (!pending_ || sent_ < pending_) {
                break;
            }
        }
        faulty_ = faulty_ && !result().usable;
    }

    const driftlet_result_t &result() const {
        return *driftlet_result(&device_);
    }

    /* The last window's class, or "". */
    const char *label() const {
        return driftlet_class_name(&device_);
    }

    /* What a regression makes of the last window, or NaN. */
    float value() const {
        float found = __builtin_nanf("");
        driftlet_value(&device_, &found);
        return found;
    }

    bool drifted() const {
        return result().drifted;
    }

    /* Nothing is being watched: the sensor has failed, or the built-in model would not start. */
    bool faulty() const {
        return (faulty_ && !result().usable) || device_.start_error;
    }

    /* For an LED: lit during drift, and blinking while faulty. */
    bool alarm() const {
        return faulty() ? board_.now() >> 18 & 1 : drifted();
    }

    /* For the functions of driftlet.h. */
    driftlet_t *core() {
        return &device_;
    }

    DriftletBoard &board() {
        return board_;
    }

  protected:
    DriftletDevice(DriftletBoard &board, uint64_t *ram, uint32_t size) : board_(board) {
        config.ram = ram;
        config.ram_size = size;
    }

  private:
    static const uint64_t PERIOD = 1000000000; /* in microseconds times millihertz */
    static const uint32_t TURNS = 4;           /* so that a flood of bytes cannot starve the sensor */

    static void notice(void *context, const driftlet_notice_t *notice) {
        DriftletDevice *self = static_cast<DriftletDevice *>(context);
        self->faulty_ = self->faulty_ || notice->event.kind == DRIFTLET_EVENT_SENSOR_FAULT;
        if (self->config.on_event) {
            self->config.on_event(self->config.context, notice);
        }
    }

    static uint32_t now(void *context) {
        return static_cast<DriftletDevice *>(context)->board_.now();
    }

    DriftletBoard &board_;
    driftlet_t device_ = {};
    uint64_t phase_ = 0;
    uint32_t paced_ = 0;
    uint32_t busy_ = 0; /* microseconds in the host's commands since the last reading */
    uint32_t sent_ = 0, pending_ = 0;
    uint8_t outgoing_[63]; /* after a full USB packet, a host would wait for more */
    bool started_ = false, faulty_ = false, pacing_ = false;
};

/* A device with its board and its RAM. It is too large for a stack: make it a global. */
template <class Board, uint32_t RamSize> class DriftletOn : public DriftletDevice {
  public:
    DriftletOn() : DriftletDevice(own_, ram_, sizeof ram_) {}

  private:
    Board own_;
    alignas(8) uint64_t ram_[(RamSize + 7) / 8];
};

#endif
