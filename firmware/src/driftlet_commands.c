/* What the host can ask for. docs/protocol.md describes each command. */
#include "driftlet_device.h"

#define MAX_COPY 4096 /* bytes, so that no command keeps the sensor waiting for long */
#define MAX_READ 1024
#define MAX_NAME 255

/* Each verb, and how many numbers it takes. The first two need no boot id. */
#define VERBS(VERB)                                                                                                    \
    VERB(hello, 1)                                                                                                     \
    VERB(info, 0)                                                                                                      \
    VERB(bye, 0)                                                                                                       \
    VERB(sync, 3)                                                                                                      \
    VERB(status, 0)                                                                                                    \
    VERB(watch, 1)                                                                                                     \
    VERB(name, 1)                                                                                                      \
    VERB(collect, 2)                                                                                                   \
    VERB(record, 1)                                                                                                    \
    VERB(pause, 1)                                                                                                     \
    VERB(feed, 1)                                                                                                      \
    VERB(miss, 0)                                                                                                      \
    VERB(begin, 1)                                                                                                     \
    VERB(put, 1)                                                                                                       \
    VERB(copy, 3)                                                                                                      \
    VERB(commit, 2)                                                                                                    \
    VERB(rollback, 0)                                                                                                  \
    VERB(read, 2)                                                                                                      \
    VERB(profile, 1)                                                                                                   \
    VERB(check, 0)

#define AS_ENUM(verb, numbers) VERB_##verb,
#define AS_WORD(verb, numbers) #verb "\0"
#define AS_COUNT(verb, numbers) numbers,

enum { VERBS(AS_ENUM) VERB_COUNT };
static const char verbs[] = VERBS(AS_WORD);
static const uint8_t counts[] = {VERBS(AS_COUNT)};

static void resume_sensor(driftlet_t *device) {
    if (device->paused) {
        device->paused = 0;
        driftlet_stream_restart(device);
    }
}

/* Forgets what the last host asked for. A new one gets the unacknowledged events, and fresh samples. */
static void change_host(driftlet_t *device, bool hosted) {
    device->hosted = hosted;
    device->recording = device->status_due = false;
    device->period = device->update.size = 0;
    resume_sensor(device);
    driftlet_stream_discard(device);
    driftlet_stream_collect(device, hosted && device->episode ? DRIFTLET_DEFAULT_SAMPLES : 0, device->episode != 0);
}

static bool in_model(const driftlet_t *device, uint32_t offset, uint32_t size) {
    return device->blob && offset <= device->blob->size && size <= device->blob->size - offset;
}

static driftlet_error_t feed(driftlet_t *device, uint32_t offset, uint32_t size, bool missing) {
    uint32_t window_size = device->window_readings * device->reading_size;
    if (!device->blob) {
        return DRIFTLET_ERROR_STATE;
    }
    driftlet_stream_pause(device);
    if (offset && offset != device->filled) {
        return DRIFTLET_ERROR_STATE;
    }
    if (size > window_size - offset) {
        return DRIFTLET_ERROR_COMMAND;
    }
    memcpy(device->window + offset, device->link.line, size);
    device->filled = offset + size;
    if (missing || device->filled == window_size) {
        driftlet_stream_step(device, missing);
        device->reply.form = DRIFTLET_FORM_STATUS;
        device->reply.last = true;
    }
    return DRIFTLET_OK;
}

/* Writes the link's buffer to the slot. */
static driftlet_error_t put(driftlet_t *device, uint32_t offset, uint32_t size) {
    driftlet_update_t *update = &device->update;
    uint32_t erased = update->erased;
    if (!update->size || offset != update->written) {
        return DRIFTLET_ERROR_STATE;
    }
    driftlet_error_t error = driftlet_store_append(&device->config.flash, update, device->link.line, size);
    if (update->erased != erased) { /* which stops most CPUs for many readings */
        driftlet_stream_restart(device);
        driftlet_gap(device);
    }
    return error;
}

/* Through RAM, because an ESP32 cannot read its flash while it writes to it. */
static driftlet_error_t copy(driftlet_t *device, uint32_t offset, uint32_t source, uint32_t size) {
    driftlet_error_t error = size <= MAX_COPY && in_model(device, source, size) ? DRIFTLET_OK : DRIFTLET_ERROR_COMMAND;
    for (uint32_t done = 0; !error && done < size; done += DRIFTLET_LINE_SIZE) {
        uint32_t part = size - done < DRIFTLET_LINE_SIZE ? size - done : DRIFTLET_LINE_SIZE;
        memcpy(device->link.line, (const uint8_t *)device->blob + source + done, part);
        error = put(device, offset + done, part);
    }
    return error;
}

static void reply_with_name(driftlet_reply_t *reply, const char *name) {
    reply->form = DRIFTLET_FORM_DATA;
    reply->data = name;
    while (name && name[reply->size] && reply->size < MAX_NAME) {
        reply->size++;
    }
}

static driftlet_error_t obey(driftlet_t *device, const driftlet_command_t *command) {
    const uint32_t *number = command->numbers;
    driftlet_reply_t *reply = &device->reply;
    switch (command->verb) {
    case VERB_hello:
        device->config.boot_id = device->config.boot_id ? device->config.boot_id : number[0];
        change_host(device, true);
        device->events.sent = device->events.newest; /* until the host knows whose they are, and syncs */
        reply->form = DRIFTLET_FORM_INFO;
        break;
    case VERB_info:
        reply->form = DRIFTLET_FORM_INFO;
        break;
    case VERB_bye:
        change_host(device, false);
        break;
    case VERB_sync:
        driftlet_events_sync(&device->events, number[0], number[1]);
        device->wanted += device->stride ? number[2] : 0;
        driftlet_ring_close(&device->ring); /* a slow sensor's readings need not wait for a full block */
        reply->form = DRIFTLET_FORM_COUNTERS;
        break;
    case VERB_status:
        reply->form = DRIFTLET_FORM_STATUS;
        break;
    case VERB_watch:
        device->period = device->period_left = number[0];
        break;
    case VERB_name:
        reply_with_name(reply, device->blob ? driftlet_blob_class_name(device->blob, number[0]) : NULL);
        break;
    case VERB_collect:
        if (!number[1]) {
            return DRIFTLET_ERROR_COMMAND;
        }
        if (!device->recording) {
            driftlet_stream_discard(device);
        }
        driftlet_stream_collect(device, number[0], number[0] ? number[1] : 0);
        break;
    case VERB_record:
        driftlet_ring_close(&device->ring);
        device->recording = number[0] != 0;
        device->gapped = true;
        reply->last = !device->recording;
        return device->ring.room ? DRIFTLET_OK : DRIFTLET_ERROR_RAM;
    case VERB_pause:
        if (number[0]) {
            driftlet_stream_pause(device);
        } else {
            resume_sensor(device);
        }
        break;
    case VERB_feed:
        return feed(device, number[0], command->size, false);
    case VERB_miss:
        return feed(device, 0, 0, true);
    case VERB_begin:
        return driftlet_store_begin(&device->config.flash, &device->update, device->source == DRIFTLET_SOURCE_SLOT_0,
                                    number[0]);
    case VERB_put:
        return put(device, number[0], command->size);
    case VERB_copy:
        return copy(device, number[0], number[1], number[2]);
    case VERB_commit:
        reply->form = DRIFTLET_FORM_INFO;
        return driftlet_deploy_commit(device, (uint16_t)number[0], number[1] != 0);
    case VERB_rollback:
        reply->form = DRIFTLET_FORM_INFO;
        return driftlet_deploy_roll_back(device);
    case VERB_read:
        if (number[1] > MAX_READ || !in_model(device, number[0], number[1])) {
            return DRIFTLET_ERROR_COMMAND;
        }
        reply->form = DRIFTLET_FORM_DATA;
        reply->data = (const uint8_t *)device->blob + number[0];
        reply->size = number[1];
        break;
    case VERB_profile:
        reply->form = DRIFTLET_FORM_DATA;
#if DRIFTLET_PROFILES
        device->profile.stored = number[0];
        reply->data = &device->profile;
        reply->size = sizeof device->profile;
#endif
        break;
    default:
        return driftlet_deploy_check(device);
    }
    return DRIFTLET_OK;
}

static void answer(driftlet_t *device, const driftlet_command_t *command) {
    driftlet_reply_t *reply = &device->reply;
    bool ours = command->boot == device->config.boot_id || command->verb <= VERB_info;
    if (ours && device->paused) {
        driftlet_stream_pause(device);
    }
    if (command->crc != reply->crc || command->sequence != reply->sequence || command->verb == VERB_hello) {
        memset(reply, 0, sizeof *reply);
        reply->crc = command->crc;
        reply->sequence = command->sequence;
        if (command->verb >= VERB_COUNT || command->count != counts[command->verb]) {
            reply->error = DRIFTLET_ERROR_COMMAND;
        } else {
            reply->error = (uint8_t)(ours ? obey(device, command) : DRIFTLET_ERROR_STATE);
        }
    }
    reply->due = true;
}

void driftlet_receive(driftlet_t *device, const void *bytes, uint32_t size) {
    driftlet_command_t command;
    for (const uint8_t *next = bytes; size; size--) {
        if (driftlet_link_take(&device->link, *next++, verbs, &command)) {
            answer(device, &command);
        }
    }
}
