/* The link, over a MicroPython stream. It never waits. */
#include "core.h"

#include "py/mperrno.h"

#define BURST 64 /* bytes each way in one `poll`: half of an ESP32's transmit FIFO */

/* MicroPython's ticks wrap at 2^30 or a multiple of it. */
uint32_t driftlet_core_now(void *context) {
    core_t *self = context;
    uint32_t ticks = mp_obj_get_int_truncated(mp_call_function_n_kw(self->ticks_us, 0, 0, NULL));
    return self->time += (ticks - self->time) & 0x3fffffff;
}

void driftlet_core_receive(core_t *self, const void *bytes, uint32_t size) {
    self->commanded = true;
    driftlet_receive(&self->device, bytes, size);
    self->commanded = false;
}

/* What a stream's call gave, or 0 if it would have blocked. */
static mp_uint_t checked(mp_uint_t result, const int *error) {
    if (result == MP_STREAM_ERROR && *error != MP_EAGAIN) {
        mp_raise_OSError(*error);
    }
    return result == MP_STREAM_ERROR ? 0 : result;
}

static bool is_ready(const core_t *self, mp_uint_t flag) {
    int error = 0;
    return checked(self->stream_calls->ioctl(self->stream, MP_STREAM_POLL, flag, &error), &error) & flag;
}

mp_obj_t driftlet_core_poll(mp_obj_t self_in) {
    core_t *self = MP_OBJ_TO_PTR(self_in);
    uint32_t read = 0, written = 0;
    int error = 0;
    /* It stops at the end of a line, so that MicroPython can raise a Ctrl-C that has come. mpremote follows its Ctrl-C
     * at once with "\r" and a Ctrl-A, which must be left for the REPL. */
    for (uint8_t next = ' '; next >= ' ' && read < BURST && is_ready(self, MP_STREAM_POLL_RD); read++) {
        if (!checked(self->stream_calls->read(self->stream, &next, 1, &error), &error)) {
            break;
        }
        driftlet_core_receive(self, &next, 1);
    }
    if (read) {
        mp_call_function_n_kw(self->after_commands, 0, 0, NULL);
    }
    /* A UART says that it has room even when a write would wait, so never outrun it. */
    uint32_t passed = driftlet_core_now(self) - self->written_at;
    uint32_t room = passed < BURST * self->byte_time ? driftlet_divide(passed, self->byte_time) : BURST;
    while (written < room) {
        if (self->output_at == self->output_size) {
            self->output_at = 0;
            self->output_size = (uint8_t)driftlet_transmit(&self->device, self->output, WRITE_SIZE);
        }
        mp_uint_t size = MIN((uint32_t)(self->output_size - self->output_at), room - written);
        if (!size || !is_ready(self, MP_STREAM_POLL_WR)) {
            break;
        }
        size = checked(self->stream_calls->write(self->stream, self->output + self->output_at, size, &error), &error);
        if (!size) {
            break;
        }
        self->output_at += size;
        self->written_at = self->time;
        written += size;
    }
    return MP_OBJ_NEW_SMALL_INT(written);
}
