#include "driftlet_guard.h"
#include "driftlet_hmac.h"

#include <string.h>

/* Returns the size of the commands that passed. `passed` has room for `size` bytes and one more line. */
static uint32_t guard_filter(driftlet_guard_t *guard, const uint8_t *bytes, uint32_t size, uint8_t *passed) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < size; i++) {
        uint32_t line = driftlet_guard_take(guard, bytes[i]);
        memcpy(passed + count, guard->line, line);
        count += line;
    }
    return count;
}
