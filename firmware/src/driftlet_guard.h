/* Lets through only the commands that were signed with this device's key, each once. docs/protocol.md has the grammar.
 *
 *     driftlet_guard_start(&guard, driftlet_key, config.device_id, seed);
 *     for (each byte from the network) {
 *         driftlet_receive(&device, guard.line, driftlet_guard_take(&guard, byte));
 *     }
 *     if (driftlet_transmit has just given less than it was asked for) {
 *         send(text, driftlet_guard_challenge(&guard, text));
 *     }
 *
 * The core does not call it, so it costs nothing in an application that does not. */
#ifndef DRIFTLET_GUARD_H
#define DRIFTLET_GUARD_H

#ifdef __cplusplus
extern "C" {
#endif

#include "driftlet_link.h"

#define DRIFTLET_KEY_SIZE 32
#define DRIFTLET_SEED_SIZE 16
#define DRIFTLET_CHALLENGE_LINE_SIZE 51

/* The caller owns this, and reads only `line`. */
typedef struct driftlet_guard {
    uint8_t challenge[16]; /* it and the line are signed as one */
    uint8_t line[DRIFTLET_LINE_SIZE];
    uint8_t tag[32]; /* hex */
    const uint8_t *key;
    uint64_t device_id;
    uint32_t received; /* bytes since the `!`, and it; 0 outside a signed line */
    bool asked;        /* a line was refused, so the host needs the challenge */
} driftlet_guard_t;

/* `key` must last; with NULL, nothing is let through. `seed` must differ at every start: random bytes, or a count of
 * boots. With a seed that was used before, the commands of that time could be played again. */
void driftlet_guard_start(driftlet_guard_t *guard, const uint8_t *key, uint64_t device_id, const uint8_t *seed);

/* Takes one untrusted byte. If it ends a signed command, returns the size of that, which is in `line`; else 0. */
uint32_t driftlet_guard_take(driftlet_guard_t *guard, uint8_t byte);

/* If the host needs the challenge, writes a line of DRIFTLET_CHALLENGE_LINE_SIZE bytes. Returns that size, or 0. */
uint32_t driftlet_guard_challenge(driftlet_guard_t *guard, uint8_t *text);

#ifdef __cplusplus
}
#endif

#endif
