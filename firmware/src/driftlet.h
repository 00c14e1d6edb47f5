/* driftlet on a device: readings and bytes go in, and results, events and bytes come out.
 *
 *     static driftlet_t device;
 *     static uint64_t ram[1024];
 *     driftlet_config_t config = {.model = model, .model_size = sizeof model, .ram = ram, .ram_size = sizeof ram,
 *                                 .device_id = chip_id()};
 *     driftlet_start(&device, &config);
 *     for (;;) {
 *         if (read_sensor(values) && driftlet_add_values(&device, values)) {
 *             set_led(driftlet_result(&device)->drifted);
 *         }
 *         driftlet_receive(&device, bytes, uart_read(bytes, sizeof bytes));
 *         uart_write(bytes, driftlet_transmit(&device, bytes, uart_room()));
 *     }
 *
 * Nothing here waits, except in the flash callbacks. Call it all from one thread, and never from an interrupt. */
#ifndef DRIFTLET_H
#define DRIFTLET_H

#ifdef __cplusplus
extern "C" {
#endif

#include "driftlet_link.h"
#include "driftlet_monitor.h"
#include "driftlet_outbox.h"
#include "driftlet_profile.h"
#include "driftlet_signal.h"
#include "driftlet_store.h"

#define DRIFTLET_MAX_VALUES 32 /* channels that `driftlet_add_values` takes for a signal */

/* What the application reads. Where there is a model, its channels and rate must agree with these. */
typedef struct driftlet_sensor {
    uint16_t channels;
    bool table;               /* rows of floats, rather than a signal */
    uint32_t rate_millihertz; /* readings a second, times 1,000; 0 if unknown */
    float counts_per_unit;    /* how `driftlet_add_values` scales a signal to int16; 0 for no scaling */
} driftlet_sensor_t;

/* Leave at zero what does not apply. */
typedef struct driftlet_config {
    /* The built-in blob, 4-aligned. Without one the device can record, and take its first model over the link. */
    const void *model;
    uint32_t model_size;
    uint16_t concept_id; /* at which the built-in model starts */

    /* 8-aligned. Leave room for the concepts that updates will add. Until then, the rest buffers uploads. */
    void *ram;
    uint32_t ram_size;

    driftlet_sensor_t sensor; /* needed only where there is no built-in model */
    driftlet_flash_t flash;   /* without it, updates are refused */

    uint64_t device_id; /* the same at every boot, and on no other device */
    uint32_t boot_id;   /* 0 takes a random one from the first host. Any other must differ at every boot */

    /* Called for each event, from within the call that caused it. It may only read the device. */
    void (*on_event)(void *context, const driftlet_notice_t *notice);
    /* Microseconds, which may wrap. With it, the device tells a host how long each window took. */
    uint32_t (*now)(void *context);
    void *context;
} driftlet_config_t;

/* The caller owns this, and leaves its fields alone. */
typedef struct driftlet {
    /* The model, if any, and the window being filled. */
    const driftlet_blob_t *blob;
    uint8_t *window;
    uint32_t window_readings, reading_size;
    uint32_t filled;  /* readings in the window; or bytes, while the host feeds it */
    uint32_t wasted;  /* readings since the last window that no window will hold */
    uint32_t paused;  /* readings still to ignore, unless the host speaks again */
    uint32_t windows; /* since the boot */
    uint32_t index;   /* of the last window */
    uint32_t took;    /* microseconds for the last window; 0 with no clock */
    uint32_t episodes, episode, episode_index;
    driftlet_result_t result;
    driftlet_sensor_t sensor;
    uint8_t source; /* a driftlet_source_t */
    uint8_t start_error;
    bool scales; /* the application gives values, so a new model may have another scale */

    /* What the host has asked for. */
    bool hosted, recording, gapped, status_due;
    bool status_sent; /* last, so it is an upload's turn */
    uint32_t wanted, stride, stride_left;
    uint32_t period, period_left;
    uint32_t readings; /* numbered while recording */
    driftlet_reply_t reply;
    driftlet_update_t update;

    driftlet_ring_t ring;
    driftlet_config_t config;
    driftlet_events_t events;
    driftlet_link_t link;
#if DRIFTLET_PROFILES
    driftlet_profile_t profile;
#endif
} driftlet_t;

/* Boots the newest good model in flash, or else the built-in one. The config is copied. On an error the device still
 * talks to a host, tells it the error, and takes an update. */
driftlet_error_t driftlet_start(driftlet_t *device, const driftlet_config_t *config);

/* Takes `count` readings of a signal, each of `channels` counts. Blocks are cheaper than single readings. Returns how
 * many windows they completed. */
uint32_t driftlet_add(driftlet_t *device, const int16_t *readings, uint32_t count);

/* Takes one row of a table. Returns whether there is a new result. */
bool driftlet_add_row(driftlet_t *device, const float *row);

/* Says that the next reading does not follow on from the last, so that no window spans the gap. */
void driftlet_gap(driftlet_t *device);

/* Says that the sensor failed to give `count` readings. If that goes on, it is a sensor fault. Returns as
 * `driftlet_add` does. */
uint32_t driftlet_missing(driftlet_t *device, uint32_t count);

/* Takes bytes from the host, and runs the commands in them. */
void driftlet_receive(driftlet_t *device, const void *bytes, uint32_t size);

/* Gives up to `size` bytes for the host, and returns how many. With no host, nothing needs to call it. A print of your
 * own is best made after it has given less than `size`: in the middle of a line, it costs a repeat. */
uint32_t driftlet_transmit(driftlet_t *device, void *bytes, uint32_t size);

/* What the last window gave; before the first, `usable` is false. */
static inline const driftlet_result_t *driftlet_result(const driftlet_t *device) {
    return &device->result;
}

/* The name of the last window's class, or "" if there is none. It is good until the next `driftlet_receive`. */
const char *driftlet_class_name(const driftlet_t *device);

/* The words that the link uses for a driftlet_kind_t and a driftlet_error_t. */
const char *driftlet_event_name(uint32_t kind);
const char *driftlet_error_name(uint32_t error);

/* Takes one reading or row in the units that the model was trained on. In a signal, NaN is a missing reading. Returns
 * whether there is a new result. The core's only floating point is here, and costs nothing unless it is called. */
static inline bool driftlet_add_values(driftlet_t *device, const float *values) {
    const driftlet_sensor_t *sensor = &device->sensor;
    int16_t counts[DRIFTLET_MAX_VALUES];
    if (sensor->table) {
        return driftlet_add_row(device, values);
    }
    const driftlet_trim_t *trims =
        device->blob ? driftlet_signal_trims((const driftlet_signal_t *)driftlet_blob_features(device->blob)) : NULL;
    device->scales = true;
    for (uint32_t channel = 0; channel < sensor->channels; channel++) {
        float value = trims ? (values[channel] - trims[channel].zero) * trims[channel].gain : values[channel];
        float count = sensor->counts_per_unit > 0 ? value * sensor->counts_per_unit : value;
        if (channel == DRIFTLET_MAX_VALUES || !(count >= 0 || count < 0)) {
            return driftlet_missing(device, 1) != 0;
        }
        count = count > INT16_MAX ? INT16_MAX : count < INT16_MIN ? INT16_MIN : count;
        counts[channel] = (int16_t)(count < 0 ? count - 0.5F : count + 0.5F);
    }
    return driftlet_add(device, counts, 1) != 0;
}

#ifdef __cplusplus
}
#endif

#endif
