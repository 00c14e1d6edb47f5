/* What the device says, and in which order. docs/protocol.md describes each line. */
#include "driftlet_device.h"

#define STATUS " index=# episode=# concept=# class=# output=~ evidence=# votes=# severity=# drifted=# usable=# took=#"
#define COUNTERS " event=# sample=#"

static const char checks[] = "none\0variance\0shift\0recall\0class\0wear\0";
static const char faults[] = "none\0stuck\0saturated\0missing\0";
static const char sources[] = "slot-0\0slot-1\0built-in\0none\0";

const char *driftlet_event_name(uint32_t kind) {
    return driftlet_link_word("none\0drift\0escalate\0recall\0deploy\0dismiss\0anomaly\0sensor-fault\0sensor-ok\0",
                              kind);
}

const char *driftlet_error_name(uint32_t error) {
    return driftlet_link_word("ok\0format\0version\0crc\0ram\0answers\0sensor\0size\0flash\0state\0command\0", error);
}

/* Every line starts with the boot id and a sequence number. Returns where its own fields go. */
static uintptr_t *start(driftlet_t *device, uint32_t sequence) {
    uintptr_t *field = device->link.fields;
    *field++ = device->config.boot_id;
    *field++ = sequence;
    return field;
}

static void send_event(driftlet_t *device, const driftlet_notice_t *notice, uint32_t lost) {
    const driftlet_event_t *event = &notice->event;
    uintptr_t *field = start(device, notice->sequence);
    *field++ = (uintptr_t)driftlet_event_name(event->kind);
    *field++ = notice->index;
    *field++ = notice->episode;
    *field++ = event->concept_id;
    *field++ = notice->class_index;
    *field++ =
        (uintptr_t)driftlet_link_word(event->kind >= DRIFTLET_EVENT_SENSOR_FAULT ? faults : checks, event->cause);
    *field++ = event->severity;
    *field++ = event->feature;
    *field++ = (uintptr_t)event->change;
    *field = lost;
    driftlet_link_send(&device->link,
                       "@% # $ index=# episode=# concept=# class=# cause=$ severity=# feature=# change=~ lost=#", NULL,
                       0);
}

static uintptr_t *add_status(const driftlet_t *device, uintptr_t *field) {
    const driftlet_result_t *result = &device->result;
    *field++ = device->index;
    *field++ = device->episode;
    *field++ = result->concept_id;
    *field++ = result->class_index;
    *field++ = (uintptr_t)result->output;
    *field++ = result->evidence;
    *field++ = result->votes;
    *field++ = result->severity;
    *field++ = result->drifted;
    *field++ = result->usable;
    *field++ = device->took;
    return field;
}

static uintptr_t *add_info(const driftlet_t *device, uintptr_t *field) {
    const driftlet_blob_t *blob = device->blob;
    *field++ = (uint32_t)(device->config.device_id >> 32);
    *field++ = (uint32_t)device->config.device_id;
    *field++ = (uintptr_t)driftlet_error_name(device->start_error);
    *field++ = (uintptr_t)driftlet_link_word(sources, device->source);
    *field++ = blob ? blob->crc : 0;
    *field++ = blob ? blob->size : 0;
    *field++ = device->result.concept_id;
    *field++ = device->episode;
    *field++ = device->episode_index;
    *field++ = device->windows;
    *field++ = (uintptr_t)(device->sensor.table ? "table" : "signal");
    *field++ = device->sensor.channels;
    *field++ = device->window_readings;
    *field++ = device->sensor.rate_millihertz;
    *field++ = driftlet_deploy_scale(&device->sensor);
    *field++ = blob ? driftlet_blob_features(blob)->count : 0;
    *field++ = device->config.ram_size;
    *field++ = driftlet_deploy_ram(device, blob);
    *field++ = driftlet_store_capacity(&device->config.flash);
    *field++ = device->events.acknowledged;
    return field;
}

#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)
#define VERSIONS " protocol=" TEXT(DRIFTLET_PROTOCOL_VERSION) " format=" TEXT(DRIFTLET_BLOB_VERSION)

static void send_reply(driftlet_t *device) {
    driftlet_reply_t *reply = &device->reply;
    uintptr_t *field = start(device, reply->sequence);
    const char *format = "@% # ok" COUNTERS;
    reply->due = false;
    if (reply->error) {
        format = "@% # error cause=$";
        *field++ = (uintptr_t)driftlet_error_name(reply->error);
    } else if (reply->form == DRIFTLET_FORM_INFO) {
        format = "@% # $" VERSIONS " device=%% start=$ source=$ model=% size=# concept=# episode=# since=# windows=#"
                 " input=$ channels=# readings=# rate=# scale=% features=# ram=# needed=# slot=# acked=#" COUNTERS;
        *field++ = (uintptr_t)(reply->crc ? "ok" : "boot");
        field = add_info(device, field);
    } else if (reply->form == DRIFTLET_FORM_STATUS) {
        format = "@% # ok" STATUS COUNTERS;
        field = add_status(device, field);
    } else if (reply->form == DRIFTLET_FORM_DATA) {
        format = "@% # ok found=# :";
        *field++ = reply->data != NULL;
    } else if (reply->form == DRIFTLET_FORM_PLAIN) {
        format = "@% # ok";
    }
    *field++ = device->events.newest;
    *field = device->ring.samples;
    driftlet_link_send(&device->link, format, reply->data, reply->size);
}

static void send_upload(driftlet_t *device) {
    const driftlet_upload_t *upload = device->ring.tail;
    uintptr_t *field = start(device, upload->readings ? upload->index : ++device->ring.samples);
    const char *format = "@% # readings gap=# :";
    if (upload->readings) {
        *field = upload->gap;
    } else {
        format = "@% # sample index=# episode=# class=# event=# :";
        *field++ = upload->index;
        *field++ = upload->episode;
        *field++ = upload->class_index;
        *field = device->events.newest;
    }
    device->ring.sending = true;
    driftlet_link_send(&device->link, format, upload + 1, upload->size);
}

/* Starts the most urgent line, if there is any. */
static bool send_next(driftlet_t *device) {
    uint32_t lost = 0;
    const driftlet_notice_t *notice = driftlet_events_next(&device->events, &lost);
    const driftlet_reply_t *reply = &device->reply;
    driftlet_ring_release(&device->ring);
    bool waiting = device->ring.count || (device->status_due && device->paused);
    if (notice) {
        send_event(device, notice, lost);
    } else if (reply->due && !(reply->last && waiting)) {
        send_reply(device);
    } else if (device->status_due && !(device->ring.count && device->status_sent)) {
        device->status_due = false;
        device->status_sent = true;
        add_status(device, start(device, device->index));
        driftlet_link_send(&device->link, "@% # status" STATUS, NULL, 0);
    } else if (device->ring.count) {
        device->status_sent = false;
        send_upload(device);
    } else {
        device->status_sent = false;
        return false;
    }
    return true;
}

uint32_t driftlet_transmit(driftlet_t *device, void *bytes, uint32_t size) {
    uint32_t count = 0;
    do {
        count += driftlet_link_pull(&device->link, (uint8_t *)bytes + count, size - count);
    } while (count < size && send_next(device));
    return count;
}
