/* A board whose link takes only signed commands. */
#ifndef DRIFTLET_GUARDED_H
#define DRIFTLET_GUARDED_H

#include "../driftlet_guard.h"
#include "device.h"

template <class Board> class DriftletGuardedBoard final : public DriftletBoard {
  public:
    Board link;
    const uint8_t *key = nullptr;
    uint8_t seed[DRIFTLET_SEED_SIZE] = {};

    void begin(driftlet_config_t &config) override {
        link.begin(config);
        driftlet_guard_start(&guard_, key, config.device_id, seed);
    }

    uint32_t receive(uint8_t *bytes, uint32_t size) override {
        uint32_t count = 0;
        uint8_t byte;
        for (uint32_t turn = 0; given_ == passed_ && turn < MOST_BYTES && link.receive(&byte, 1); turn++) {
            given_ = 0;
            passed_ = driftlet_guard_take(&guard_, byte);
            if (byte == '\n') { /* one MAC a call, so that a flood of lines cannot starve the sensor */
                break;
            }
        }
        while (count < size && given_ < passed_) {
            bytes[count++] = guard_.line[given_++];
        }
        sendChallenge();
        return count;
    }

    uint32_t send(uint8_t *bytes, uint32_t size) override {
        uint32_t sent = sendChallenge() ? link.send(bytes, size) : 0;
        midLine_ = sent ? bytes[sent - 1] != '\n' : midLine_;
        return sent;
    }

    uint32_t now() override {
        return link.now();
    }

    void sleep(uint32_t milliseconds) override {
        link.sleep(milliseconds);
    }

  private:
    static const uint32_t MOST_BYTES = 2 * DRIFTLET_LINE_SIZE;

    /* Between the core's lines. Returns whether the link is free for those. */
    bool sendChallenge() {
        if (!unsent_ && !midLine_) {
            unsent_ = driftlet_guard_challenge(&guard_, text_);
        }
        unsent_ -= unsent_ ? link.send(text_ + sizeof text_ - unsent_, unsent_) : 0;
        return !unsent_;
    }

    driftlet_guard_t guard_ = {};
    uint32_t given_ = 0, passed_ = 0, unsent_ = 0;
    uint8_t text_[DRIFTLET_CHALLENGE_LINE_SIZE] = {};
    bool midLine_ = false;
};

/* Like a `Driftlet`, as in `DriftletGuarded<DriftletArduinoBoard> monitor;`. Until it has a key, it obeys nobody. */
template <class Board, uint32_t RamSize = DRIFTLET_DEFAULT_RAM>
class DriftletGuarded : public DriftletOn<DriftletGuardedBoard<Board>, RamSize> {
  public:
    /* Before `begin`. The key must last, and the seed must differ at every boot: random bytes, or a count of boots. */
    void useKey(const uint8_t (&key)[DRIFTLET_KEY_SIZE], const uint8_t (&seed)[DRIFTLET_SEED_SIZE]) {
        guarded().key = key;
        for (uint32_t i = 0; i < DRIFTLET_SEED_SIZE; i++) {
            guarded().seed[i] = seed[i];
        }
    }

    Board &link() {
        return guarded().link;
    }

  private:
    DriftletGuardedBoard<Board> &guarded() {
        return static_cast<DriftletGuardedBoard<Board> &>(this->board());
    }
};

#endif
