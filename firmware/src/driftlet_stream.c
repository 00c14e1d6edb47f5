/* From readings to results, events and uploads. */
#include "driftlet_device.h"

#define PAUSE_SHIFT 7    /* millihertz >> this is the readings in about eight seconds */
#define PAUSE_WINDOWS 64 /* where the rate is unknown */

void driftlet_stream_collect(driftlet_t *device, uint32_t count, uint32_t stride) {
    device->wanted = count;
    device->stride = stride;
    device->stride_left = 1;
}

void driftlet_stream_discard(driftlet_t *device) {
    driftlet_link_abandon(&device->link);
    driftlet_ring_clear(&device->ring);
}

void driftlet_stream_restart(driftlet_t *device) {
    device->filled = device->wasted = 0;
}

void driftlet_stream_pause(driftlet_t *device) {
    uint32_t rate = device->sensor.rate_millihertz;
    if (!device->paused) {
        driftlet_stream_restart(device);
    }
    device->paused = 2 + (rate ? rate >> PAUSE_SHIFT : PAUSE_WINDOWS * device->window_readings);
}

void driftlet_stream_announce(driftlet_t *device, const driftlet_event_t *event) {
    driftlet_notice_t *notice = driftlet_events_add(&device->events);
    notice->index = device->index;
    if (event->kind == DRIFTLET_EVENT_DRIFT) {
        device->episodes += device->episodes == UINT32_MAX ? 2 : 1;
        device->episode = device->episodes;
        device->episode_index = notice->index;
        /* Someone who only watches a serial monitor is spared the samples. */
        driftlet_stream_collect(device, device->hosted ? DRIFTLET_DEFAULT_SAMPLES : 0, 1);
    }
    notice->episode = device->episode;
    notice->event = *event;
    notice->class_index = device->result.class_index;
    if (device->episode && !device->result.drifted) {
        device->episode = 0;
        driftlet_stream_collect(device, 0, 0);
    }
    if (device->config.on_event) {
        device->config.on_event(device->config.context, notice);
    }
}

static void take_sample(driftlet_t *device) {
    if (device->stride_left > 1) {
        device->stride_left--;
        return;
    }
    driftlet_upload_t *upload = driftlet_ring_open(&device->ring);
    if (upload) {
        upload->index = device->index;
        upload->episode = device->episode;
        upload->size = driftlet_blob_features(device->blob)->count * (uint32_t)sizeof(int16_t);
        upload->class_index = device->result.class_index;
        upload->readings = false;
        memcpy(upload + 1, driftlet_monitor_features(device->config.ram), upload->size);
        driftlet_ring_close(&device->ring);
        device->wanted--;
        device->stride_left = device->stride;
    }
}

static uint32_t now(const driftlet_t *device) {
    return device->config.now ? device->config.now(device->config.context) : 0;
}

void driftlet_stream_step(driftlet_t *device, bool missing) {
    uint32_t started = now(device);
    device->result = *(missing ? driftlet_monitor_miss(device->config.ram) : driftlet_monitor_step(device->config.ram));
    device->took = now(device) - started;
    device->window = driftlet_monitor_window(device->config.ram);
    device->filled = 0;
    device->index = device->windows++;
#if DRIFTLET_PROFILES
    driftlet_profile_add(&device->profile, device, missing);
#endif
    if (device->result.event.kind != DRIFTLET_EVENT_NONE) {
        driftlet_stream_announce(device, &device->result.event);
    }
    if (device->wanted && device->result.usable && !device->recording) {
        take_sample(device);
    }
    if (device->period && !--device->period_left) {
        device->period_left = device->period;
        device->status_due = true;
    }
}

static void record(driftlet_t *device, const uint8_t *readings, uint32_t count) {
    uint32_t size = device->reading_size;
    for (; count; count--, readings += size) {
        driftlet_upload_t *upload = driftlet_ring_open(&device->ring);
        if (!upload) {
            break;
        }
        if (!upload->size) {
            upload->index = device->readings;
            upload->readings = true;
            upload->gap = device->gapped;
            device->gapped = false;
        }
        memcpy((uint8_t *)(upload + 1) + upload->size, readings, size);
        upload->size += size;
        device->readings++;
        if (upload->size + size > device->ring.room) {
            driftlet_ring_close(&device->ring);
        }
    }
    device->readings += count;
}

/* Whether the sensor's next `count` readings are of no use to the monitor. */
static bool ignores(driftlet_t *device, uint32_t count) {
    if (!device->paused) {
        return !device->blob;
    }
    if (device->paused > count) {
        device->paused -= count;
    } else {
        device->paused = 0;
        driftlet_stream_restart(device);
    }
    return true;
}

static uint32_t add(driftlet_t *device, const uint8_t *readings, uint32_t count) {
    uint32_t before = device->windows;
    if (device->recording) {
        record(device, readings, count);
    }
    if (ignores(device, count)) {
        return 0;
    }
    while (count) {
        uint32_t room = device->window_readings - device->filled;
        uint32_t taken = count < room ? count : room;
        uint32_t size = taken * device->reading_size;
        memcpy(device->window + device->filled * device->reading_size, readings, size);
        device->filled += taken;
        readings += size;
        count -= taken;
        if (taken == room) {
            device->wasted = 0;
            driftlet_stream_step(device, false);
        }
    }
    return device->windows - before;
}

/* The wrong kind of input must neither be read past its end, nor pass in silence. */
uint32_t driftlet_add(driftlet_t *device, const int16_t *readings, uint32_t count) {
    return device->sensor.table ? driftlet_missing(device, count) : add(device, (const uint8_t *)readings, count);
}

bool driftlet_add_row(driftlet_t *device, const float *row) {
    return (device->sensor.table ? add(device, (const uint8_t *)row, 1) : driftlet_missing(device, 1)) != 0;
}

uint32_t driftlet_missing(driftlet_t *device, uint32_t count) {
    uint32_t before = device->windows;
    driftlet_ring_close(&device->ring);
    device->gapped = true;
    device->readings += count;
    if (ignores(device, count)) {
        return 0;
    }
    /* The readings before a gap count too: a sensor that never lasts a whole window is as good as missing. */
    device->wasted += device->filled + count;
    device->filled = 0;
    for (; device->wasted >= device->window_readings; device->wasted -= device->window_readings) {
        driftlet_stream_step(device, true);
    }
    return device->windows - before;
}

void driftlet_gap(driftlet_t *device) {
    (void)driftlet_missing(device, 0);
}

const char *driftlet_class_name(const driftlet_t *device) {
    bool classified = device->blob && device->result.usable;
    const char *name = classified ? driftlet_blob_class_name(device->blob, device->result.class_index) : NULL;
    return name ? name : "";
}
