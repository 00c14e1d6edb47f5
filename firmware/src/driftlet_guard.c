#include "driftlet_guard.h"

#include "driftlet_device.h"
#include "driftlet_hmac.h"

#define HALF (DRIFTLET_HMAC_SIZE / 2) /* the first half of a MAC is the tag, and the second the next challenge */
#define TAG_END (1 + 2 * HALF)

static uint8_t *write_hex(uint8_t *text, const uint8_t *bytes, uint32_t size) {
    for (uint32_t i = 0; i < 2 * size; i++) {
        uint32_t digit = (i & 1 ? bytes[i >> 1] : bytes[i >> 1] >> 4) & 15U;
        *text++ = (uint8_t)(digit + '0' + ((9 - digit) >> 8 & ('a' - '0' - 10))); /* no branch on a secret */
    }
    return text;
}

void driftlet_guard_start(driftlet_guard_t *guard, const uint8_t *key, uint64_t device_id, const uint8_t *seed) {
    uint8_t mac[DRIFTLET_HMAC_SIZE];
    memset(guard, 0, sizeof *guard);
    guard->key = key;
    guard->device_id = device_id;
    if (key) {
        driftlet_hmac(key, DRIFTLET_KEY_SIZE, seed, DRIFTLET_SEED_SIZE, mac);
        memcpy(guard->challenge, mac + HALF, HALF);
    }
}

/* It takes as long wherever the tag is wrong. */
static bool accept_line(driftlet_guard_t *guard, uint32_t size) {
    uint8_t mac[DRIFTLET_HMAC_SIZE], tag[2 * HALF];
    uint32_t wrong = 0;
    guard->line[0] = '>';
    driftlet_hmac(guard->key, DRIFTLET_KEY_SIZE, (const uint8_t *)guard, HALF + size, mac);
    write_hex(tag, mac, HALF);
    for (uint32_t i = 0; i < sizeof tag; i++) {
        wrong |= (uint32_t)(tag[i] ^ guard->tag[i]);
    }
    if (!wrong) {
        memcpy(guard->challenge, mac + HALF, HALF);
    }
    return !wrong;
}

uint32_t driftlet_guard_take(driftlet_guard_t *guard, uint8_t byte) {
    uint32_t at = byte == '!' ? 0 : guard->received;
    guard->received = 0;
    if ((!at && byte != '!') || at >= TAG_END + DRIFTLET_LINE_SIZE - 1) {
        return 0;
    }
    if (at >= TAG_END) {
        guard->line[at - TAG_END + 1] = byte;
    } else if (at) {
        guard->tag[at - 1] = byte;
    }
    if (byte != '\n') {
        guard->received = at + 1;
        return 0;
    }
    if (at > TAG_END && guard->key && accept_line(guard, at - TAG_END + 2)) {
        return at - TAG_END + 2;
    }
    guard->asked = true;
    return 0;
}

uint32_t driftlet_guard_challenge(driftlet_guard_t *guard, uint8_t *text) {
    uint8_t id[8];
    uint64_t rest = guard->device_id;
    if (!guard->asked) {
        return 0;
    }
    guard->asked = false;
    for (uint32_t i = sizeof id; i; i--, rest >>= 8) {
        id[i - 1] = (uint8_t)rest;
    }
    *text++ = '!';
    text = write_hex(text, id, sizeof id);
    *text++ = ' ';
    *write_hex(text, guard->challenge, HALF) = '\n';
    return DRIFTLET_CHALLENGE_LINE_SIZE;
}
