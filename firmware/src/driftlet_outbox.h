/* What waits for the link: events until they are acknowledged, and uploads until they are sent. */
#ifndef DRIFTLET_OUTBOX_H
#define DRIFTLET_OUTBOX_H

#include "driftlet_monitor.h"

#define DRIFTLET_KEPT_EVENTS 16
#define DRIFTLET_MIN_UPLOAD 128 /* bytes of data, below which the line around them costs too much */

/* An event, and where it belongs. */
typedef struct driftlet_notice {
    uint32_t sequence; /* from 1 at each boot */
    uint32_t index;    /* of the window */
    uint32_t episode;  /* from 1 at each boot; 0 outside an episode */
    driftlet_event_t event;
    uint8_t class_index;
} driftlet_notice_t;

/* Oldest first. Holes in the sequence are what overflowed. */
typedef struct driftlet_events {
    uint32_t count;
    uint32_t newest, sent, acknowledged; /* sequence numbers */
    driftlet_notice_t kept[DRIFTLET_KEPT_EVENTS];
} driftlet_events_t;

/* Returns the next event, with its sequence number, to be filled in. If full, drops the oldest anomaly, or else the
 * oldest event. */
driftlet_notice_t *driftlet_events_add(driftlet_events_t *events);

/* Returns the first event not yet sent, or NULL, and counts the events just before it that overflowed. */
const driftlet_notice_t *driftlet_events_next(driftlet_events_t *events, uint32_t *lost);

/* Forgets the events up to `acknowledged`, and sends those after `received` again. */
void driftlet_events_sync(driftlet_events_t *events, uint32_t acknowledged, uint32_t received);

/* A sample, or a block of readings. Its data follows it. */
typedef struct driftlet_upload {
    uint32_t index; /* of the window, or of the first reading */
    uint32_t episode;
    uint32_t size; /* of the data */
    uint8_t class_index;
    bool readings, gap;
} driftlet_upload_t;

/* Uploads in places of one size. */
typedef struct driftlet_ring {
    uint8_t *start, *end;
    driftlet_upload_t *head, *tail;
    uint32_t room;    /* for data, in each place */
    uint32_t count;   /* of closed uploads */
    uint32_t samples; /* sent since the boot */
    bool open;        /* the head is being filled */
    bool sending;     /* the tail is on its way */
} driftlet_ring_t;

/* The least RAM for a ring whose uploads hold `room` bytes, a multiple of four: one on its way, and one filling. */
#define DRIFTLET_RING_RAM(room) (2 * ((uint32_t)sizeof(driftlet_upload_t) + (room)))

/* Lays an empty ring over `size` bytes of 4-aligned RAM. */
void driftlet_ring_start(driftlet_ring_t *ring, uint8_t *ram, uint32_t size, uint32_t room);
void driftlet_ring_clear(driftlet_ring_t *ring);

/* Returns the upload being filled, which is empty if it is new; or NULL if the ring is full. */
driftlet_upload_t *driftlet_ring_open(driftlet_ring_t *ring);

/* Lets the upload being filled, if any, be sent. */
void driftlet_ring_close(driftlet_ring_t *ring);

/* Frees the upload that was on its way, if any. */
void driftlet_ring_release(driftlet_ring_t *ring);

#endif
