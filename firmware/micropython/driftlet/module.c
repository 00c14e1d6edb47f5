/* The module `_driftlet`: the core's device as a MicroPython type. It builds as a native .mpy and as a user C module.
 * Applications use `driftlet.Device`, which extends it. */
#include "core.h"

#define INTERFACE 1 /* driftlet.py has the same number */

static mp_obj_t new_text(const char *text, bool as_bytes) {
    size_t size = 0;
    while (text[size]) {
        size++;
    }
    return as_bytes ? mp_obj_new_bytes((const byte *)text, size) : mp_obj_new_str(text, size);
}

static void on_event(void *context, const driftlet_notice_t *notice) {
    core_t *self = context;
    self->events[self->made++ % KEPT_EVENTS] = *notice;
    self->read += self->made - self->read > KEPT_EVENTS;
}

/* An aligned blob. `bytes` always are, unless they are frozen into the firmware. */
static const void *get_model(mp_obj_t model, uint32_t *size) {
    mp_buffer_info_t buffer;
    mp_get_buffer_raise(model, &buffer, MP_BUFFER_READ);
    *size = buffer.len;
    if (!buffer.len) {
        return NULL;
    }
    return (uintptr_t)buffer.buf & 3 ? memcpy(m_malloc(buffer.len), buffer.buf, buffer.len) : buffer.buf;
}

/* Core(model, concept, ram, slots, keep, device_id, channels, table, rate_millihertz, counts_per_unit,
 *      stream, byte_time, after_commands, ticks_us) */
static mp_obj_t core_new(const mp_obj_type_t *type, size_t count, size_t keywords, const mp_obj_t *arguments) {
    mp_arg_check_num(count, keywords, 14, 14, false);
    core_t *self = memset(m_malloc(sizeof(core_t)), 0, sizeof(core_t));
    mp_buffer_info_t buffer;
    driftlet_config_t config;
    memset(&config, 0, sizeof config);
    self->base.type = type;

    config.model = get_model(arguments[0], &config.model_size);
    config.concept_id = (uint16_t)mp_obj_get_int(arguments[1]);
    mp_get_buffer_raise(arguments[2], &buffer, MP_BUFFER_RW);
    config.ram = buffer.buf;
    config.ram_size = buffer.len;
    config.flash = driftlet_core_flash(self, arguments[3], arguments[4]);
    config.context = self;
    config.on_event = on_event;
    mp_get_buffer_raise(arguments[5], &buffer, MP_BUFFER_READ);
    memcpy(&config.device_id, buffer.buf, MIN(buffer.len, sizeof config.device_id));
    config.sensor.channels = (uint16_t)mp_obj_get_int(arguments[6]);
    config.sensor.table = mp_obj_is_true(arguments[7]);
    config.sensor.rate_millihertz = mp_obj_get_int(arguments[8]);
    /* Floats cross by pointer only: firmware of one architecture may pass them in either kind of register. */
    mp_binary_set_val_array('f', &config.sensor.counts_per_unit, 0, arguments[9]);
    self->stream = arguments[10];
    self->stream_calls = mp_get_stream_raise(self->stream, MP_STREAM_OP_READ | MP_STREAM_OP_WRITE | MP_STREAM_OP_IOCTL);
    self->byte_time = mp_obj_get_int(arguments[11]);
    self->after_commands = arguments[12];
    self->ticks_us = arguments[13];
    config.now = driftlet_core_now;

    (void)driftlet_start(&self->device, &config);
    self->values = m_malloc(self->device.sensor.channels * sizeof(float));
    return MP_OBJ_FROM_PTR(self);
}

/* The device, for a call that gives it readings; or NULL if they must be dropped. */
static driftlet_t *sensing(core_t *self) {
    if (self->commanded) {
        self->gapped = true;
        return NULL;
    }
    if (self->gapped) {
        self->gapped = false;
        driftlet_gap(&self->device);
    }
    return &self->device;
}

static mp_obj_t core_add(mp_obj_t self_in, mp_obj_t readings) {
    core_t *self = MP_OBJ_TO_PTR(self_in);
    driftlet_t *device = sensing(self);
    if (!device || !device->sensor.channels) {
        return MP_OBJ_NEW_SMALL_INT(0);
    }
    uint32_t channels = device->sensor.channels;
    mp_buffer_info_t buffer;
    if (!mp_get_buffer(readings, &buffer, MP_BUFFER_READ)) {
        size_t count;
        mp_obj_t *items;
        mp_obj_get_array(readings, &count, &items);
        if (count != channels) {
            mp_raise_ValueError(MP_ERROR_TEXT("a reading needs one value for each channel"));
        }
        for (size_t channel = 0; channel < count; channel++) {
            mp_binary_set_val_array('f', self->values, channel, items[channel]);
        }
        return MP_OBJ_NEW_SMALL_INT(driftlet_add_values(device, self->values));
    }

    bool counts = buffer.typecode == 'h' && !device->sensor.table;
    if (!counts && buffer.typecode != 'f') {
        mp_raise_TypeError(MP_ERROR_TEXT("give a tuple, a list, an array('f') or, for a signal, an array('h')"));
    }
    uint32_t items = buffer.len >> (counts ? 1 : 2), windows = 0;
    uint32_t count = items == channels ? 1 : driftlet_divide(items, channels);
    if (count * channels != items) {
        mp_raise_ValueError(MP_ERROR_TEXT("the array's length must be a multiple of the channels"));
    }
    if (counts) {
        return MP_OBJ_NEW_SMALL_INT(driftlet_add(device, buffer.buf, count));
    }
    for (const float *values = buffer.buf; count--; values += channels) {
        windows += driftlet_add_values(device, values);
    }
    return MP_OBJ_NEW_SMALL_INT(windows);
}
static MP_DEFINE_CONST_FUN_OBJ_2(core_add_obj, core_add);

static mp_obj_t core_missing(size_t given, const mp_obj_t *arguments) {
    mp_int_t count = given > 1 ? mp_obj_get_int(arguments[1]) : 1;
    if (count < 0) {
        mp_raise_ValueError(MP_ERROR_TEXT("the count is negative"));
    }
    driftlet_t *device = sensing(MP_OBJ_TO_PTR(arguments[0]));
    return MP_OBJ_NEW_SMALL_INT(device ? driftlet_missing(device, count) : 0);
}
static MP_DEFINE_CONST_FUN_OBJ_VAR_BETWEEN(core_missing_obj, 1, 2, core_missing);

static uint32_t model_crc(const core_t *self) {
    return self->device.blob ? self->device.blob->crc : 0;
}

static mp_obj_t core_receive(mp_obj_t self_in, mp_obj_t bytes) {
    mp_buffer_info_t buffer;
    mp_get_buffer_raise(bytes, &buffer, MP_BUFFER_READ);
    core_t *self = MP_OBJ_TO_PTR(self_in);
    driftlet_core_receive(self, buffer.buf, buffer.len);
    return mp_call_function_n_kw(self->after_commands, 0, 0, NULL);
}
static MP_DEFINE_CONST_FUN_OBJ_2(core_receive_obj, core_receive);

static mp_obj_t core_transmit(mp_obj_t self_in, mp_obj_t bytes) {
    core_t *self = MP_OBJ_TO_PTR(self_in);
    mp_buffer_info_t buffer;
    mp_get_buffer_raise(bytes, &buffer, MP_BUFFER_WRITE);
    return MP_OBJ_NEW_SMALL_INT(driftlet_transmit(&self->device, buffer.buf, buffer.len));
}
static MP_DEFINE_CONST_FUN_OBJ_2(core_transmit_obj, core_transmit);

static MP_DEFINE_CONST_FUN_OBJ_1(core_poll_obj, driftlet_core_poll);

/* The oldest event not yet taken, or None. */
static mp_obj_t core_take(mp_obj_t self_in) {
    core_t *self = MP_OBJ_TO_PTR(self_in);
    if (self->read == self->made) {
        return mp_const_none;
    }
    const driftlet_notice_t *notice = &self->events[self->read++ % KEPT_EVENTS];
    mp_obj_t fields[] = {
        new_text(driftlet_event_name(notice->event.kind), false),
        mp_obj_new_int_from_uint(notice->sequence),
        mp_obj_new_int_from_uint(notice->index),
        mp_obj_new_int_from_uint(notice->episode),
        MP_OBJ_NEW_SMALL_INT(notice->event.concept_id),
        MP_OBJ_NEW_SMALL_INT(notice->event.severity),
    };
    return mp_obj_new_tuple(MP_ARRAY_SIZE(fields), fields);
}
static MP_DEFINE_CONST_FUN_OBJ_1(core_take_obj, core_take);

/* The classes' names as bytes; or None if the model is still that of the last call. */
static mp_obj_t core_names(mp_obj_t self_in) {
    core_t *self = MP_OBJ_TO_PTR(self_in);
    if (self->model == model_crc(self)) {
        return mp_const_none;
    }
    const driftlet_blob_t *blob = self->device.blob;
    mp_obj_t names = mp_obj_new_list(0, NULL);
    const char *name;
    for (uint32_t index = 0; blob && (name = driftlet_blob_class_name(blob, index)); index++) {
        mp_obj_list_append(names, new_text(name, true));
    }
    self->model = model_crc(self);
    return names;
}
static MP_DEFINE_CONST_FUN_OBJ_1(core_names_obj, core_names);

/* The active concept's readout as bytes, or None. */
static mp_obj_t new_readout(const driftlet_t *device) {
    const void *readout = device->blob ? driftlet_blob_readout(device->blob, device->result.concept_id) : NULL;
    return readout ? mp_obj_new_bytes(readout, sizeof(driftlet_readout_t)) : mp_const_none;
}

/* A native module's qstrs are not constants, so this cannot be a switch. */
static void core_attribute(mp_obj_t self_in, qstr name, mp_obj_t *value) {
    const core_t *self = MP_OBJ_TO_PTR(self_in);
    const driftlet_t *device = &self->device;
    const driftlet_result_t *result = driftlet_result(device);
    if (value[0] != MP_OBJ_NULL) {
        return; /* a store */
    }
    value[0] = name == MP_QSTR_drifted           ? mp_obj_new_bool(result->drifted)
               : name == MP_QSTR_usable          ? mp_obj_new_bool(result->usable)
               : name == MP_QSTR_class_index     ? MP_OBJ_NEW_SMALL_INT(result->class_index)
               : name == MP_QSTR_concept         ? MP_OBJ_NEW_SMALL_INT(result->concept_id)
               : name == MP_QSTR_evidence        ? MP_OBJ_NEW_SMALL_INT(result->evidence)
               : name == MP_QSTR_votes           ? MP_OBJ_NEW_SMALL_INT(result->votes)
               : name == MP_QSTR_severity        ? MP_OBJ_NEW_SMALL_INT(result->severity)
               : name == MP_QSTR_output          ? MP_OBJ_NEW_SMALL_INT(result->output)
               : name == MP_QSTR__readout        ? new_readout(device)
               : name == MP_QSTR_channels        ? MP_OBJ_NEW_SMALL_INT(device->sensor.channels)
               : name == MP_QSTR_window          ? MP_OBJ_NEW_SMALL_INT(device->window_readings)
               : name == MP_QSTR_windows         ? mp_obj_new_int_from_uint(device->windows)
               : name == MP_QSTR_rate_millihertz ? mp_obj_new_int_from_uint(device->sensor.rate_millihertz)
               : name == MP_QSTR_model_crc       ? mp_obj_new_int_from_uint(model_crc(self))
               : name == MP_QSTR_start_error     ? new_text(driftlet_error_name(device->start_error), false)
                                                 : MP_OBJ_NULL;
    if (value[0] == MP_OBJ_NULL) {
        value[1] = MP_OBJ_SENTINEL; /* go on to the methods */
    }
}

/* The RAM that a model needs, or 0 for what is no model. */
static mp_obj_t ram_needed(mp_obj_t model) {
    uint32_t size;
    const driftlet_blob_t *blob = get_model(model, &size);
    return mp_obj_new_int_from_uint(blob && !driftlet_blob_check(blob, size) ? driftlet_monitor_ram(blob) : 0);
}
static MP_DEFINE_CONST_FUN_OBJ_1(ram_needed_obj, ram_needed);

#ifdef DRIFTLET_LEARNING
/* Gives the learner RAM for so many windows of the running model. */
static mp_obj_t core_study(mp_obj_t self_in, mp_obj_t windows) {
    core_t *self = MP_OBJ_TO_PTR(self_in);
    const driftlet_blob_t *blob = self->device.blob;
    uint32_t classes = 0, count = MIN((uint32_t)mp_obj_get_int(windows), DRIFTLET_LEARN_MOST);
    while (blob && driftlet_blob_class_name(blob, classes)) {
        classes++;
    }
    uint32_t size = DRIFTLET_LEARN_RAM(blob ? driftlet_blob_features(blob)->count : 0, classes, count);
    driftlet_learn_start(&self->learner, &self->device, m_malloc(size), size);
    return mp_const_none;
}
static MP_DEFINE_CONST_FUN_OBJ_2(core_study_obj, core_study);

static mp_obj_t core_teach(mp_obj_t self_in, mp_obj_t name) {
    core_t *self = MP_OBJ_TO_PTR(self_in);
    return mp_obj_new_bool(!self->commanded && driftlet_learn_label(&self->learner, mp_obj_str_get_str(name)));
}
static MP_DEFINE_CONST_FUN_OBJ_2(core_teach_obj, core_teach);

static mp_obj_t core_learn(mp_obj_t self_in) {
    core_t *self = MP_OBJ_TO_PTR(self_in);
    driftlet_outcome_t outcome = DRIFTLET_LEARN_TOO_FEW;
    if (!self->commanded) {
        self->commanded = true;
        outcome = driftlet_learn_finish(&self->learner);
        self->commanded = false;
        mp_call_function_n_kw(self->after_commands, 0, 0, NULL);
    }
    return MP_OBJ_NEW_SMALL_INT(outcome);
}
static MP_DEFINE_CONST_FUN_OBJ_1(core_learn_obj, core_learn);

#define LEARNING_METHODS(METHOD)                                                                                       \
    , METHOD(MP_QSTR__study, core_study_obj), METHOD(MP_QSTR__teach, core_teach_obj),                                  \
        METHOD(MP_QSTR__learn, core_learn_obj)
#else
#define LEARNING_METHODS(METHOD)
#endif

#define METHODS(METHOD)                                                                                                \
    METHOD(MP_QSTR_add, core_add_obj), METHOD(MP_QSTR_missing, core_missing_obj),                                      \
        METHOD(MP_QSTR_transmit, core_transmit_obj), METHOD(MP_QSTR_receive, core_receive_obj),                        \
        METHOD(MP_QSTR_poll, core_poll_obj), METHOD(MP_QSTR__take, core_take_obj),                                     \
        METHOD(MP_QSTR__names, core_names_obj) LEARNING_METHODS(METHOD)

#if MICROPY_ENABLE_DYNRUNTIME

/* A native module has no C library, no initialised data and no static variables. */
void *memcpy(void *to, const void *from, size_t size) {
    return mp_fun_table.memmove_(to, from, size);
}

void *memset(void *to, int value, size_t size) {
    return mp_fun_table.memset_(to, value, size);
}

mp_obj_full_type_t core_type;

#define STORE(name, function) mp_obj_dict_store(methods, MP_OBJ_NEW_QSTR(name), MP_OBJ_FROM_PTR(&(function)))

mp_obj_t mpy_init(mp_obj_fun_bc_t *self, size_t n_args, size_t n_kw, mp_obj_t *args) {
    MP_DYNRUNTIME_INIT_ENTRY
    mp_obj_t methods = mp_obj_new_dict(0);
    METHODS(STORE);
    core_type.base.type = &mp_type_type;
    core_type.name = MP_QSTR_Core;
    MP_OBJ_TYPE_SET_SLOT(&core_type, make_new, core_new, 0);
    MP_OBJ_TYPE_SET_SLOT(&core_type, attr, core_attribute, 1);
    MP_OBJ_TYPE_SET_SLOT(&core_type, locals_dict, MP_OBJ_TO_PTR(methods), 2);
    mp_store_global(MP_QSTR__methods, methods); /* where the collector is sure to see them */
    mp_store_global(MP_QSTR_Core, MP_OBJ_FROM_PTR(&core_type));
    mp_store_global(MP_QSTR_ram_needed, MP_OBJ_FROM_PTR(&ram_needed_obj));
    mp_store_global(MP_QSTR_INTERFACE, MP_OBJ_NEW_SMALL_INT(INTERFACE));
    MP_DYNRUNTIME_INIT_EXIT
}

#else

#define ENTRY(name, function)                                                                                          \
    { MP_ROM_QSTR(name), MP_ROM_PTR(&(function)) }

static const mp_rom_map_elem_t method_table[] = {METHODS(ENTRY)};
static MP_DEFINE_CONST_DICT(methods, method_table);
static MP_DEFINE_CONST_OBJ_TYPE(core_type, MP_QSTR_Core, MP_TYPE_FLAG_NONE, make_new, core_new, attr, core_attribute,
                                locals_dict, &methods);

static const mp_rom_map_elem_t global_table[] = {
    {MP_ROM_QSTR(MP_QSTR___name__), MP_ROM_QSTR(MP_QSTR__driftlet)},
    {MP_ROM_QSTR(MP_QSTR_Core), MP_ROM_PTR(&core_type)},
    {MP_ROM_QSTR(MP_QSTR_ram_needed), MP_ROM_PTR(&ram_needed_obj)},
    {MP_ROM_QSTR(MP_QSTR_INTERFACE), MP_ROM_INT(INTERFACE)},
};
static MP_DEFINE_CONST_DICT(globals, global_table);

const mp_obj_module_t driftlet_module = {.base = {&mp_type_module}, .globals = (mp_obj_dict_t *)&globals};
MP_REGISTER_MODULE(MP_QSTR__driftlet, driftlet_module);

#endif
