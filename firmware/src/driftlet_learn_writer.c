#include "driftlet_learn_writer.h"

#include "driftlet_crc.h"

void driftlet_writer_flush(driftlet_writer_t *out) {
    for (; out->filled % DRIFTLET_WRITE_SIZE; out->filled++) {
        ((uint8_t *)out->buffer)[out->filled] = 0xff;
    }
    if (out->filled && !out->failed) {
        out->failed = driftlet_store_append(&out->device->config.flash, &out->device->update, out->buffer,
                                            out->filled) != DRIFTLET_OK;
    }
    out->filled = 0;
}

void driftlet_writer_put(driftlet_writer_t *out, const void *bytes, uint32_t size) {
    out->size += size;
    if (out->dry) {
        return;
    }
    out->crc = driftlet_crc(out->crc, bytes, size);
    for (uint32_t done = 0, part = 0; done < size; done += part) {
        uint32_t room = (uint32_t)sizeof out->buffer - out->filled;
        part = size - done < room ? size - done : room;
        memcpy((uint8_t *)out->buffer + out->filled, (const uint8_t *)bytes + done, part);
        out->filled += part;
        if (out->filled == sizeof out->buffer) {
            driftlet_writer_flush(out);
        }
    }
}

void driftlet_writer_put_number(driftlet_writer_t *out, int32_t number, uint32_t size) {
    driftlet_writer_put(out, &number, size);
}

void driftlet_writer_begin_section(driftlet_writer_t *out, uint32_t type, uint32_t size) {
    driftlet_section_t section = {type, size};
    out->sections++;
    driftlet_writer_put(out, &section, sizeof section);
}

void driftlet_writer_copy_sections(driftlet_writer_t *out, const void *contents, uint32_t count) {
    for (; count; count--, contents = driftlet_section_next(contents)) {
        driftlet_writer_begin_section(out, ((const driftlet_section_t *)contents - 1)->type,
                                      driftlet_section_size(contents));
        driftlet_writer_put(out, contents, driftlet_section_size(contents));
    }
}
