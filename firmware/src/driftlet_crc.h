/* CRC-32 as zlib computes it. */
#ifndef DRIFTLET_CRC_H
#define DRIFTLET_CRC_H

#include <stdint.h>

/* Extends `crc` (0 at first) over `size` bytes. */
uint32_t driftlet_crc(uint32_t crc, const void *bytes, uint32_t size);

#endif
