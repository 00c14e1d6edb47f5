/* driftlet_learn.h as a C++ class. A sketch that declares none pays nothing for it. */
#ifndef DRIFTLET_LEARNER_CLASS_H
#define DRIFTLET_LEARNER_CLASS_H

#include "../driftlet_learn.h"
#include "device.h"

/* It is too large for a stack: make it a global. */
template <uint32_t RamSize = DRIFTLET_LEARN_RAM(96, 4, 100)> class DriftletLearner {
  public:
    explicit DriftletLearner(DriftletDevice &device) : device_(device) {
        driftlet_learn_start(&learner_, device.core(), ram_, sizeof ram_);
    }

    /* Names the class of the last window. Calling it again for the same window is harmless. */
    bool label(const char *name) {
        return driftlet_learn_label(&learner_, name);
    }

    /* The labelled windows that are held. */
    uint32_t count() const {
        return learner_.count;
    }

    /* Learns, saves and runs the result if it does better. The readings lost meanwhile are no sensor fault. */
    driftlet_outcome_t finish() {
        uint32_t before = device_.board().now();
        driftlet_outcome_t outcome = driftlet_learn_finish(&learner_);
        device_.excuse(device_.board().now() - before);
        return outcome;
    }

    void forget() {
        driftlet_learn_forget(&learner_);
    }

  private:
    DriftletDevice &device_;
    driftlet_learner_t learner_;
    uint32_t ram_[(RamSize + 3) / 4];
};

#endif
