/* HMAC-SHA-256 (RFC 2104, FIPS 180-4), for driftlet_guard.h. */
#ifndef DRIFTLET_HMAC_H
#define DRIFTLET_HMAC_H

#include <stdint.h>

#define DRIFTLET_HMAC_SIZE 32

/* The key has at most 64 bytes. */
void driftlet_hmac(const uint8_t *key, uint32_t key_size, const uint8_t *message, uint32_t size, uint8_t *mac);

#endif
