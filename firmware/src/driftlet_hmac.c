#include "driftlet_hmac.h"

#define BLOCK 64

/* The fractions of the square roots, and of the cube roots, of the first primes. */
static const uint32_t first_state[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                        0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
static const uint32_t constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

typedef struct hash {
    uint32_t state[8], words[16], size;
} hash_t;

static uint32_t rotate(uint32_t word, uint32_t bits) {
    return word >> bits | word << (32 - bits);
}

static void compress(hash_t *hash) {
    uint32_t v[8], *words = hash->words;
    for (uint32_t i = 0; i < 8; i++) {
        v[i] = hash->state[i];
    }
    for (uint32_t round = 0; round < 64; round++) {
        if (round >= 16) {
            uint32_t far = words[(round + 1) & 15], near = words[(round + 14) & 15];
            words[round & 15] += (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) + words[(round + 9) & 15] +
                                 (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
        }
        uint32_t a = v[0], e = v[4];
        uint32_t sum = v[7] + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & v[5]) ^ (~e & v[6])) +
                       constants[round] + words[round & 15];
        uint32_t carried = sum + (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & v[1]) | ((a | v[1]) & v[2]));
        v[3] += sum;
        for (uint32_t i = 0; i < 8; i++) {
            uint32_t next = v[i];
            v[i] = carried;
            carried = next;
        }
    }
    for (uint32_t i = 0; i < 8; i++) {
        hash->state[i] += v[i];
    }
}

static void add(hash_t *hash, uint32_t byte) {
    uint32_t *word = &hash->words[hash->size >> 2 & 15];
    *word = (hash->size & 3 ? *word << 8 : 0) | (byte & 0xFF);
    if (!(++hash->size & (BLOCK - 1))) {
        compress(hash);
    }
}

/* SHA-256 of a block made of the key, and then the message. */
static void digest(const uint8_t *key, uint32_t key_size, uint32_t pad, const uint8_t *message, uint32_t size,
                   uint8_t *result) {
    hash_t hash;
    hash.size = 0;
    for (uint32_t i = 0; i < 8; i++) {
        hash.state[i] = first_state[i];
    }
    for (uint32_t i = 0; i < BLOCK; i++) {
        add(&hash, i < key_size ? key[i] ^ pad : pad);
    }
    for (uint32_t i = 0; i < size; i++) {
        add(&hash, message[i]);
    }
    add(&hash, 0x80);
    while ((hash.size & (BLOCK - 1)) != BLOCK - 8) {
        add(&hash, 0);
    }
    hash.words[14] = (BLOCK + size) >> 29;
    hash.words[15] = (BLOCK + size) << 3;
    compress(&hash);
    for (uint32_t i = 0; i < DRIFTLET_HMAC_SIZE; i++) {
        result[i] = (uint8_t)(hash.state[i >> 2] >> (24 - 8 * (i & 3)));
    }
}

void driftlet_hmac(const uint8_t *key, uint32_t key_size, const uint8_t *message, uint32_t size, uint8_t *mac) {
    uint8_t inner[DRIFTLET_HMAC_SIZE];
    digest(key, key_size, 0x36, message, size, inner);
    digest(key, key_size, 0x5C, inner, sizeof inner, mac);
}
