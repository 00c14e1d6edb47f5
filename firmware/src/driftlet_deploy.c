/* Which model runs: booting, committing an update, and rolling back. */
#include "driftlet_device.h"

#define RATE_TOLERANCE_SHIFT 4 /* a sixteenth: sensors' clocks are a few per cent off, and rates are measured */
#define OWN_CONCEPT UINT32_MAX /* the concept that was stored with the model */

uint32_t driftlet_deploy_scale(const driftlet_sensor_t *sensor) {
    uint32_t bits;
    memcpy(&bits, &sensor->counts_per_unit, sizeof bits);
    return bits;
}

static uint32_t reading_size(const driftlet_sensor_t *sensor) {
    return sensor->channels * (uint32_t)(sensor->table ? sizeof(float) : sizeof(int16_t));
}

/* An upload holds a sample, or at least one reading. */
static uint32_t upload_room(const driftlet_t *device, const driftlet_blob_t *blob) {
    uint32_t room = blob ? driftlet_blob_features(blob)->count * (uint32_t)sizeof(int16_t) : 0;
    uint32_t reading = reading_size(&device->sensor);
    room = room > reading ? room : reading;
    return room > DRIFTLET_MIN_UPLOAD ? (room + 3) & ~3U : DRIFTLET_MIN_UPLOAD;
}

uint32_t driftlet_deploy_ram(const driftlet_t *device, const driftlet_blob_t *blob) {
    return (blob ? (driftlet_monitor_ram(blob) + 3) & ~3U : 0) + DRIFTLET_RING_RAM(upload_room(device, blob));
}

static bool rates_agree(uint32_t rate, uint32_t other) {
    return !rate || !other || (rate > other ? rate - other : other - rate) <= rate >> RATE_TOLERANCE_SHIFT;
}

/* The application would be read past the end of its readings by a model with more channels. */
static bool has_shape(const driftlet_sensor_t *sensor, const driftlet_features_t *settings) {
    return settings->channels == sensor->channels && (settings->input == DRIFTLET_INPUT_TABLE) == sensor->table;
}

static bool suits_sensor(const driftlet_t *device, const driftlet_features_t *settings) {
    uint32_t scale = driftlet_deploy_scale(&device->sensor);
    bool any_scale = device->scales || device->sensor.table || (!device->blob && !scale);
    const driftlet_features_t *running = device->blob ? driftlet_blob_features(device->blob) : NULL;
    uint32_t unit = running ? running->unit : 0, flags = settings->flags ^ (running ? running->flags : 0);
    return has_shape(&device->sensor, settings) && (!unit || !settings->unit || unit == settings->unit) &&
           rates_agree(device->sensor.rate_millihertz, settings->rate_millihertz) &&
           (any_scale || (settings->counts_per_unit == scale && !(flags & DRIFTLET_FEATURES_TRIMS)));
}

static void adopt_sensor(driftlet_sensor_t *sensor, const driftlet_features_t *settings) {
    sensor->channels = settings->channels;
    sensor->table = settings->input == DRIFTLET_INPUT_TABLE;
    if (settings->rate_millihertz) {
        sensor->rate_millihertz = settings->rate_millihertz;
    }
    memcpy(&sensor->counts_per_unit, &settings->counts_per_unit, sizeof settings->counts_per_unit);
}

static driftlet_error_t check_blob(const driftlet_blob_t *blob, uint32_t size) {
    return !blob || (uintptr_t)blob & 3 ? DRIFTLET_ERROR_FORMAT : driftlet_blob_check(blob, size);
}

static uint32_t built_in_crc(const driftlet_t *device) {
    uint32_t crc = 0;
    if (device->config.model && device->config.model_size >= sizeof(driftlet_blob_t)) {
        memcpy(&crc, (const uint8_t *)device->config.model + offsetof(driftlet_blob_t, crc), sizeof crc);
    }
    return crc;
}

/* Runs a blob that has been checked, or no model for NULL. After an error, something else must be run. */
static driftlet_error_t run(driftlet_t *device, uint32_t source, const driftlet_blob_t *blob, uint32_t concept_id,
                            bool drifted) {
    const driftlet_config_t *config = &device->config;
    uint32_t room = upload_room(device, blob), needed = driftlet_deploy_ram(device, blob);
    uint32_t used = needed - DRIFTLET_RING_RAM(room);
    bool fits = config->ram && !((uintptr_t)config->ram & 7) && needed <= config->ram_size;
    driftlet_stream_discard(device);
    driftlet_stream_restart(device);
    device->blob = NULL;
    device->source = DRIFTLET_SOURCE_NONE;
    device->ring.room = device->window_readings = 0;
    device->reading_size = reading_size(&device->sensor);
    memset(&device->result, 0, sizeof device->result);
    if (!fits) {
        return DRIFTLET_ERROR_RAM;
    }
    if (blob) {
        const driftlet_features_t *settings = driftlet_blob_features(blob);
        driftlet_error_t error = driftlet_monitor_start(config->ram, used, blob, (uint16_t)concept_id);
        if (error) {
            return error;
        }
        if (drifted) {
            driftlet_monitor_resume(config->ram);
        }
        adopt_sensor(&device->sensor, settings);
        device->blob = blob;
        device->source = (uint8_t)source;
        device->window = driftlet_monitor_window(config->ram);
        device->window_readings = settings->readings;
        device->result.concept_id = driftlet_monitor_result(config->ram)->concept_id;
        device->result.drifted = drifted;
    }
    driftlet_ring_start(&device->ring, (uint8_t *)config->ram + used, config->ram_size - used, room);
    return DRIFTLET_OK;
}

/* Checks and runs what a slot or the firmware holds. */
static driftlet_error_t load(driftlet_t *device, uint32_t source, uint32_t concept_id) {
    const driftlet_config_t *config = &device->config;
    const driftlet_blob_t *blob = config->model;
    const driftlet_slot_t *header = NULL;
    uint32_t size = config->model_size;
    if (source < DRIFTLET_SOURCE_BUILT_IN) {
        header = driftlet_store_header(&config->flash, source);
        if (!header || header->built_in != built_in_crc(device)) {
            return DRIFTLET_ERROR_FORMAT;
        }
        blob = (const driftlet_blob_t *)(header + 1);
        size = driftlet_store_capacity(&config->flash);
    }
    driftlet_error_t error = check_blob(blob, size);
    if (error) {
        return error;
    }
    if (header && header->model != blob->crc) {
        return DRIFTLET_ERROR_CRC;
    }
    const driftlet_features_t *settings = driftlet_blob_features(blob);
    if (!has_shape(&device->sensor, settings) ||
        !rates_agree(config->sensor.rate_millihertz, settings->rate_millihertz)) {
        return DRIFTLET_ERROR_SENSOR;
    }
    if (concept_id == OWN_CONCEPT) {
        concept_id = header ? header->concept_id : config->concept_id;
    }
    return run(device, source, blob, concept_id, device->episode != 0);
}

/* Runs the newest model that will start, or none. Returns the built-in model's error if that was needed. */
static driftlet_error_t load_newest(driftlet_t *device) {
    const driftlet_slot_t *first = driftlet_store_header(&device->config.flash, 0);
    const driftlet_slot_t *second = driftlet_store_header(&device->config.flash, 1);
    uint32_t newest = first && second && (first->generation - second->generation) >> 31;
    driftlet_error_t error = DRIFTLET_OK;
    if (load(device, newest, OWN_CONCEPT) && load(device, newest ^ 1, OWN_CONCEPT)) {
        error = device->config.model ? load(device, DRIFTLET_SOURCE_BUILT_IN, OWN_CONCEPT) : DRIFTLET_OK;
        if (error || !device->config.model) {
            device->episode = 0;
            device->sensor.counts_per_unit = device->config.sensor.counts_per_unit;
            driftlet_error_t bare = run(device, DRIFTLET_SOURCE_NONE, NULL, 0, false);
            error = error ? error : device->sensor.channels ? bare : DRIFTLET_ERROR_SENSOR;
        }
    }
    device->start_error = (uint8_t)error;
    return error;
}

/* Runs again what ran before, or else what a boot would. Returns why it had to do that. */
static driftlet_error_t reload(driftlet_t *device, uint32_t source, uint32_t concept_id) {
    driftlet_error_t error = source == DRIFTLET_SOURCE_NONE ? DRIFTLET_ERROR_STATE : load(device, source, concept_id);
    if (error) {
        device->update.size = 0;
        (void)load_newest(device);
    }
    return error;
}

driftlet_error_t driftlet_start(driftlet_t *device, const driftlet_config_t *config) {
    memset(device, 0, sizeof *device);
    device->config = *config;
    device->sensor = config->sensor;
    if (!config->sensor.channels && !check_blob(config->model, config->model_size)) {
        adopt_sensor(&device->sensor, driftlet_blob_features(config->model));
    }
    for (uint32_t slot = 0; slot < 2; slot++) {
        /* An update to another built-in model is erased, or it would come back if that one were flashed again. */
        const driftlet_slot_t *header = driftlet_store_header(&config->flash, slot);
        if (header && header->built_in != built_in_crc(device)) {
            (void)config->flash.erase(&config->flash, slot, 0);
        }
    }
    /* An unasked `info` shows a serial monitor that the device is alive, and a host that it has restarted. */
    device->reply.form = DRIFTLET_FORM_INFO;
    device->reply.due = true;
    return load_newest(device);
}

driftlet_error_t driftlet_deploy_commit(driftlet_t *device, uint16_t concept_id, bool ends_episode) {
    const driftlet_flash_t *flash = &device->config.flash;
    uint32_t slot = device->update.slot, size = device->update.size;
    if (!size || device->update.written < size) {
        return DRIFTLET_ERROR_STATE;
    }
    device->update.size = 0;
    const driftlet_blob_t *blob = driftlet_store_blob(flash, slot);
    driftlet_error_t error = check_blob(blob, size);
    if (error) {
        return error;
    }
    const driftlet_features_t *settings = driftlet_blob_features(blob);
    if (!suits_sensor(device, settings) ||
        !rates_agree(device->config.sensor.rate_millihertz, settings->rate_millihertz)) {
        return DRIFTLET_ERROR_SENSOR;
    }
    if (driftlet_deploy_ram(device, blob) > device->config.ram_size) {
        return DRIFTLET_ERROR_RAM;
    }
    uint32_t old_source = device->source, old_concept = device->result.concept_id;
    driftlet_sensor_t sensor = device->sensor;
    error = run(device, slot, blob, concept_id, device->episode && !ends_episode);
    if (!error) {
        error = driftlet_store_seal(flash, slot, device->result.concept_id, built_in_crc(device));
    }
    if (error) {
        device->sensor = sensor;
        (void)reload(device, old_source, old_concept);
        return error;
    }
    device->start_error = DRIFTLET_OK;
    if (ends_episode) {
        driftlet_event_t event = {DRIFTLET_EVENT_DEPLOY, DRIFTLET_CHECK_NONE, device->result.concept_id, 0, 0, 0};
        driftlet_stream_announce(device, &event);
    }
    return DRIFTLET_OK;
}

driftlet_error_t driftlet_deploy_roll_back(driftlet_t *device) {
    const driftlet_flash_t *flash = &device->config.flash;
    uint32_t slot = device->source, concept_id = device->result.concept_id;
    if (slot >= DRIFTLET_SOURCE_BUILT_IN) {
        return DRIFTLET_ERROR_STATE;
    }
    (void)flash->erase(flash, slot, 0);
    return reload(device, slot, concept_id) ? DRIFTLET_OK : DRIFTLET_ERROR_FLASH; /* if it still runs, that failed */
}

driftlet_error_t driftlet_deploy_check(driftlet_t *device) {
    return device->blob ? reload(device, device->source, device->result.concept_id) : DRIFTLET_ERROR_STATE;
}
