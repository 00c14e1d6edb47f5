#include "driftlet_learn.h"

static uint32_t learn_ram(uint32_t features, uint32_t classes, uint32_t windows) {
    return DRIFTLET_LEARN_RAM(features, classes, windows);
}
