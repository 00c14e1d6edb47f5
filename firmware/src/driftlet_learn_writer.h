/* Streams a blob's sections into a slot, or runs dry and only counts them. Not for applications. */
#ifndef DRIFTLET_LEARN_WRITER_H
#define DRIFTLET_LEARN_WRITER_H

#include "driftlet_device.h"
#include "driftlet_sections.h"

typedef struct driftlet_writer {
    driftlet_t *device; /* whose update has begun, unless `dry` */
    uint32_t size, sections, crc;
    bool dry, failed;
    uint32_t filled;
    uint32_t buffer[32];
} driftlet_writer_t;

void driftlet_writer_put(driftlet_writer_t *out, const void *bytes, uint32_t size);

/* The lowest `size` bytes of a number. */
void driftlet_writer_put_number(driftlet_writer_t *out, int32_t number, uint32_t size);

/* The next `size` bytes are its contents. */
void driftlet_writer_begin_section(driftlet_writer_t *out, uint32_t type, uint32_t size);

/* Copies `count` sections of another blob, from the one with these contents on. */
void driftlet_writer_copy_sections(driftlet_writer_t *out, const void *contents, uint32_t count);

/* Writes what the buffer holds, padded to a whole write. */
void driftlet_writer_flush(driftlet_writer_t *out);

#endif
