#include "driftlet_outbox.h"

#include <stddef.h>

/* On counters that wrap. */
static bool is_after(uint32_t sequence, uint32_t other) {
    return (other - sequence) >> 31;
}

static void drop(driftlet_events_t *events, uint32_t place) {
    for (events->count--; place < events->count; place++) {
        events->kept[place] = events->kept[place + 1];
    }
}

driftlet_notice_t *driftlet_events_add(driftlet_events_t *events) {
    if (events->count == DRIFTLET_KEPT_EVENTS) {
        uint32_t place = 0;
        while (place < DRIFTLET_KEPT_EVENTS && events->kept[place].event.kind != DRIFTLET_EVENT_ANOMALY) {
            place++;
        }
        drop(events, place < DRIFTLET_KEPT_EVENTS ? place : 0);
    }
    driftlet_notice_t *notice = &events->kept[events->count++];
    notice->sequence = ++events->newest;
    return notice;
}

const driftlet_notice_t *driftlet_events_next(driftlet_events_t *events, uint32_t *lost) {
    uint32_t before = events->acknowledged;
    for (uint32_t place = 0; events->sent != events->newest && place < events->count; place++) {
        const driftlet_notice_t *notice = &events->kept[place];
        if (is_after(notice->sequence, events->sent)) {
            *lost = notice->sequence - before - 1;
            events->sent = notice->sequence;
            return notice;
        }
        before = notice->sequence;
    }
    return NULL;
}

void driftlet_events_sync(driftlet_events_t *events, uint32_t acknowledged, uint32_t received) {
    if (acknowledged - events->acknowledged <= events->newest - events->acknowledged) {
        events->acknowledged = acknowledged;
    }
    while (events->count && !is_after(events->kept[0].sequence, events->acknowledged)) {
        drop(events, 0);
    }
    events->sent = received;
}

void driftlet_ring_start(driftlet_ring_t *ring, uint8_t *ram, uint32_t size, uint32_t room) {
    ring->start = ram;
    ring->end = ram + size;
    ring->room = room;
    driftlet_ring_clear(ring);
}

void driftlet_ring_clear(driftlet_ring_t *ring) {
    ring->head = ring->tail = (driftlet_upload_t *)ring->start;
    ring->count = 0;
    ring->open = ring->sending = false;
}

static driftlet_upload_t *following(const driftlet_ring_t *ring, driftlet_upload_t *upload) {
    uint8_t *next = (uint8_t *)(upload + 1) + ring->room;
    return (driftlet_upload_t *)((size_t)(ring->end - next) < sizeof *upload + ring->room ? ring->start : next);
}

driftlet_upload_t *driftlet_ring_open(driftlet_ring_t *ring) {
    if (!ring->open) {
        if (!ring->room || (ring->count && ring->head == ring->tail)) {
            return NULL;
        }
        ring->open = true;
        ring->head->size = 0;
    }
    return ring->head;
}

void driftlet_ring_close(driftlet_ring_t *ring) {
    if (ring->open) {
        ring->open = false;
        ring->head = following(ring, ring->head);
        ring->count++;
    }
}

void driftlet_ring_release(driftlet_ring_t *ring) {
    if (ring->sending) {
        ring->sending = false;
        ring->tail = following(ring, ring->tail);
        ring->count--;
    }
}
