/* Each sample starts a cluster, and the two whose merging adds least scatter (Ward's rule) then make room. */
#include "driftlet_summary.h"

#include "driftlet_track.h"

#define MAX_GAP 127U    /* between two windows of one summary */
#define MAX_APART 2047U /* feature units; keeps the products below in 32 bits */
#define ZERO 32768      /* added to a feature, so that means are unsigned */
#define LINE_BYTES 8192 /* of centroids and spreads, at most: the host takes no longer line */

/* Each feature of a cluster has two words: its mean in Q8, and its sum of squared deviations. */
static uint32_t *cluster_at(const driftlet_summary_t *summary, uint32_t number, uint32_t count) {
    return summary->ram + (size_t)2 * count * number;
}

static uint32_t apart(uint32_t mean, uint32_t other) {
    uint32_t distance = (mean > other ? mean - other : other - mean) >> 8;
    return distance < MAX_APART ? distance : MAX_APART;
}

/* Q4: what a squared distance between two centroids adds to their scatter. */
static uint32_t weight(const driftlet_summary_t *summary, uint32_t a, uint32_t b) {
    return driftlet_divide(16U * summary->sizes[a] * summary->sizes[b],
                           (uint32_t)summary->sizes[a] + summary->sizes[b]);
}

static uint32_t add_saturating(uint32_t a, uint32_t b) {
    return a + b < a ? UINT32_MAX : a + b;
}

static uint32_t merging_cost(const driftlet_summary_t *summary, uint32_t a, uint32_t b, uint32_t count) {
    const uint32_t *first = cluster_at(summary, a, count);
    const uint32_t *second = cluster_at(summary, b, count);
    uint32_t squares = 0;
    for (uint32_t i = 0; i < 2 * count; i += 2) {
        uint32_t distance = apart(first[i], second[i]);
        squares += distance * distance >> 4;
    }
    return driftlet_root(squares) * driftlet_root(weight(summary, a, b) << 8);
}

/* Puts `b` into `a`, and the last cluster in its place. */
static void merge(driftlet_summary_t *summary, uint32_t a, uint32_t b, uint32_t count) {
    uint32_t last = --summary->used;
    uint32_t *to = cluster_at(summary, a, count);
    uint32_t *from = cluster_at(summary, b, count);
    const uint32_t *moved = cluster_at(summary, last, count);
    uint32_t spread = weight(summary, a, b);
    uint32_t size = (uint32_t)summary->sizes[a] + summary->sizes[b];
    for (uint32_t i = 0; i < 2 * count; i += 2) {
        uint32_t distance = apart(to[i], from[i]);
        to[i + 1] = add_saturating(add_saturating(to[i + 1], from[i + 1]), distance * distance * spread >> 4);
        to[i] = driftlet_divide(to[i] * summary->sizes[a] + from[i] * summary->sizes[b] + (size >> 1), size);
        from[i] = moved[i];
        from[i + 1] = moved[i + 1];
    }
    summary->sizes[a] = (uint8_t)size;
    summary->sizes[b] = summary->sizes[last];
    for (uint32_t i = 0; i < summary->held; i++) {
        uint32_t owner = summary->owners[i];
        summary->owners[i] = (uint8_t)(owner == b ? a : owner == last ? b : owner);
    }
}

static void make_room(driftlet_summary_t *summary, uint32_t count) {
    uint32_t least = UINT32_MAX;
    uint32_t best_a = 0;
    uint32_t best_b = 1;
    for (uint32_t b = 1; b < summary->used; b++) {
        for (uint32_t a = 0; a < b; a++) {
            uint32_t cost = merging_cost(summary, a, b, count);
            if (cost < least) {
                least = cost;
                best_a = a;
                best_b = b;
            }
        }
    }
    merge(summary, best_a, best_b, count);
}

static void add(driftlet_summary_t *summary, const driftlet_upload_t *upload, uint32_t count) {
    const int16_t *features = (const int16_t *)(upload + 1);
    uint32_t *cluster = cluster_at(summary, summary->used, count);
    for (uint32_t i = 0; i < count; i++) {
        *cluster++ = (uint32_t)(features[i] + ZERO) << 8;
        *cluster++ = 0;
    }
    if (!summary->held) {
        summary->first = summary->last = upload->index;
    }
    summary->notes[summary->held] = (uint16_t)((upload->index - summary->last) << 9 | (upload->class_index & 63U) << 3);
    summary->last = upload->index;
    summary->owners[summary->held++] = summary->used;
    summary->sizes[summary->used++] = 1;
    if (summary->used > summary->clusters) {
        make_room(summary, count);
    }
}

/* Takes the samples that wait, and returns whether the summary is due. Those of an episode that has ended are dropped.
 */
static bool gather(driftlet_summary_t *summary, driftlet_t *device, uint32_t count) {
    driftlet_ring_t *ring = &device->ring;
    if (summary->model != device->blob->crc || summary->episode != device->episode) {
        summary->model = device->blob->crc;
        summary->episode = device->episode;
        summary->held = summary->used = 0;
    }
    while (ring->count && !ring->tail->readings && summary->held < summary->windows) {
        if (ring->tail->episode == device->episode) {
            if (summary->held && ring->tail->index - summary->last > MAX_GAP) {
                return true;
            }
            add(summary, ring->tail, count);
        }
        ring->sending = true;
        driftlet_ring_release(ring);
    }
    return summary->held && (summary->held == summary->windows || !device->wanted);
}

/* Packs the summary in place, and starts its line. It takes the numbers of the samples that it stands for. */
static void send(driftlet_summary_t *summary, driftlet_t *device, uint32_t count) {
    uint32_t *out = summary->ram;
    const uint32_t *in = out;
    for (uint32_t number = 0; number < summary->used; number++) {
        for (uint32_t i = 0; i < count; i++, in += 2) {
            uint32_t sigma = driftlet_root(driftlet_divide(in[1], summary->sizes[number]));
            *out++ = sigma << 16 | (((in[0] + 128) >> 8) ^ ZERO);
        }
    }
    uint8_t *next = (uint8_t *)out;
    for (uint32_t i = 0; i < summary->held; i++) {
        *next++ = (uint8_t)(summary->notes[i] | summary->owners[i]);
        *next++ = (uint8_t)(summary->notes[i] >> 8);
    }
    device->ring.samples += summary->held;
    uintptr_t *field = device->link.fields;
    *field++ = device->config.boot_id;
    *field++ = device->ring.samples;
    *field++ = summary->first;
    *field++ = summary->episode;
    *field++ = summary->held;
    *field++ = summary->used;
    *field = device->events.newest;
    driftlet_link_send(&device->link, "@% # summary index=# episode=# windows=# clusters=# event=# :", summary->ram,
                       (uint32_t)(next - (uint8_t *)summary->ram));
    summary->held = summary->used = 0;
    summary->sending = true;
}

static bool fits(const driftlet_summary_t *summary, uint32_t count) {
    return count && summary->clusters && summary->clusters <= DRIFTLET_SUMMARY_MAX_CLUSTERS && summary->windows &&
           summary->windows <= DRIFTLET_SUMMARY_MAX_WINDOWS && 4 * count * summary->clusters <= LINE_BYTES &&
           summary->ram_size >= 4 * DRIFTLET_SUMMARY_WORDS(count, summary->clusters);
}

uint32_t driftlet_summary_transmit(driftlet_summary_t *summary, driftlet_t *device, void *bytes, uint32_t size) {
    uint32_t count = device->blob ? driftlet_blob_features(device->blob)->count : 0;
    uint32_t given = 0;
    while (fits(summary, count)) {
        given += driftlet_link_pull(&device->link, (uint8_t *)bytes + given, size - given);
        bool idle = given < size;
        if (idle) {
            summary->sending = false;
            driftlet_ring_release(&device->ring);
        }
        bool due = !summary->sending && !device->ring.sending && gather(summary, device, count);
        if (!due || !idle) {
            break;
        }
        send(summary, device, count);
    }
    return given + driftlet_transmit(device, (uint8_t *)bytes + given, size - given);
}
