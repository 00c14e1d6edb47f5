/* What the parts behind driftlet.h need of each other. Not for applications. */
#ifndef DRIFTLET_DEVICE_H
#define DRIFTLET_DEVICE_H

#include "driftlet.h"

#include <stddef.h>

#if __STDC_HOSTED__
#include <string.h>
#else /* a freestanding compiler needs these two itself, but has no header for them */
void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int value, size_t size);
#endif

#define DRIFTLET_DEFAULT_SAMPLES 256 /* collected from each drift, unless the host asks for something else */

/* What a reply says, besides "ok". */
typedef enum driftlet_form {
    DRIFTLET_FORM_PLAIN,
    DRIFTLET_FORM_COUNTERS,
    DRIFTLET_FORM_INFO,
    DRIFTLET_FORM_STATUS,
    DRIFTLET_FORM_DATA
} driftlet_form_t;

/* driftlet_stream.c: from readings to results, events and uploads. */

/* Runs the full window, or a missing one. */
void driftlet_stream_step(driftlet_t *device, bool missing);

/* Numbers an event of the last window, keeps it, and opens or ends the episode. */
void driftlet_stream_announce(driftlet_t *device, const driftlet_event_t *event);

/* Collects from the next window on. A stride of 0 stops for good. */
void driftlet_stream_collect(driftlet_t *device, uint32_t count, uint32_t stride);

/* Empties the ring, and cuts short any line that reads from it or from the model. */
void driftlet_stream_discard(driftlet_t *device);

/* Starts the window again, through no fault of the sensor's. */
void driftlet_stream_restart(driftlet_t *device);

/* Ignores the sensor, from now until the host has been silent for a while. */
void driftlet_stream_pause(driftlet_t *device);

/* driftlet_deploy.c: which model runs. After any error the old one goes on, in its concept and episode. */

uint32_t driftlet_deploy_ram(const driftlet_t *device, const driftlet_blob_t *blob);
driftlet_error_t driftlet_deploy_commit(driftlet_t *device, uint16_t concept_id, bool ends_episode);
driftlet_error_t driftlet_deploy_roll_back(driftlet_t *device);
driftlet_error_t driftlet_deploy_check(driftlet_t *device);

/* The bits of a sensor's `counts_per_unit`, as a blob holds them. */
uint32_t driftlet_deploy_scale(const driftlet_sensor_t *sensor);

#endif
