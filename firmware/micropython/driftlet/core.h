/* What the parts of the module share. */
#ifndef DRIFTLET_CORE_H
#define DRIFTLET_CORE_H

#include "driftlet_device.h"
#include "driftlet_integer.h"
#include "driftlet_learn.h"
#include "driftlet_value.h"

#if MICROPY_ENABLE_DYNRUNTIME
#include "py/dynruntime.h"
#else
#include "py/binary.h"
#include "py/runtime.h"
#endif
#include "py/stream.h"

#define KEPT_EVENTS 16
#define WRITE_SIZE 32

/* The collector finds the model, the RAM and the slots through the pointers to their starts in here. */
typedef struct core {
    mp_obj_base_t base;
    driftlet_t device;
    uint8_t *slots[2];
    mp_obj_t keep, stream, after_commands, ticks_us;
    const mp_stream_p_t *stream_calls;
    uint32_t byte_time, written_at, time; /* microseconds */
    float *values;                        /* one reading */
    bool commanded;      /* the core is running a command, so a callback that comes now must stay out */
    bool gapped;         /* one did */
    uint32_t model;      /* the CRC at the last `names` */
    uint32_t made, read; /* events */
    driftlet_notice_t events[KEPT_EVENTS];
    uint8_t output[WRITE_SIZE];
    uint8_t output_at, output_size;
#ifdef DRIFTLET_LEARNING
    driftlet_learner_t learner;
#endif
} core_t;

/* slots.c */

/* Flash in the two buffers of `copies`, which `keep(slot, size)` writes to their files. */
driftlet_flash_t driftlet_core_flash(core_t *self, mp_obj_t copies, mp_obj_t keep);

/* link.c */

/* Microseconds that wrap at 2^32. */
uint32_t driftlet_core_now(void *context);

void driftlet_core_receive(core_t *self, const void *bytes, uint32_t size);

/* Reads what has arrived on the stream, and writes what it has room for. Returns how many bytes it wrote. */
mp_obj_t driftlet_core_poll(mp_obj_t self_in);

#endif
