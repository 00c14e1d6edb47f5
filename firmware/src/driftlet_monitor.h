/* One model at work: a window goes in, and its class and any events come out. */
#ifndef DRIFTLET_MONITOR_H
#define DRIFTLET_MONITOR_H

#include "driftlet_blob.h"

typedef enum driftlet_kind {
    DRIFTLET_EVENT_NONE,
    DRIFTLET_EVENT_DRIFT,        /* opens an episode */
    DRIFTLET_EVENT_ESCALATE,     /* the open episode's change has grown */
    DRIFTLET_EVENT_RECALL,       /* ends it: a stored concept fits */
    DRIFTLET_EVENT_DEPLOY,       /* ends it: the host sent a model */
    DRIFTLET_EVENT_DISMISS,      /* ends it: the change went away */
    DRIFTLET_EVENT_ANOMALY,      /* an isolated outlier */
    DRIFTLET_EVENT_SENSOR_FAULT, /* `cause` is a driftlet_fault_t, and `feature` the channel */
    DRIFTLET_EVENT_SENSOR_OK
} driftlet_kind_t;

/* The check behind a drift. */
typedef enum driftlet_check {
    DRIFTLET_CHECK_NONE,
    DRIFTLET_CHECK_VARIANCE,
    DRIFTLET_CHECK_SHIFT,
    DRIFTLET_CHECK_RECALL,
    DRIFTLET_CHECK_CLASS, /* a class that the active concept has not seen */
    DRIFTLET_CHECK_WEAR   /* a slow change has reached its limit */
} driftlet_check_t;

typedef struct driftlet_event {
    uint8_t kind;        /* a driftlet_kind_t */
    uint8_t cause;       /* a driftlet_check_t, or as the kind says */
    uint16_t concept_id; /* the active concept after the event */
    uint16_t severity;   /* RMS change from the original baseline, in feature units */
    uint16_t feature;    /* the feature that moved most */
    int16_t change;      /* how far that one moved, in feature units */
} driftlet_event_t;

/* What the last window gave. */
typedef struct driftlet_result {
    driftlet_event_t event; /* at most one a window */
    uint16_t concept_id;    /* the active concept; ids are kept across updates */
    uint16_t evidence;      /* the strongest check against its limit: 256 is at the limit */
    uint16_t severity;      /* as in an event; 0 outside an episode */
    int16_t output;         /* the first of that concept's head, as an int8: see driftlet_value.h */
    uint8_t class_index;
    uint8_t votes;
    bool drifted; /* an episode is open: the class is not to be trusted */
    bool usable;  /* false if the sensor looked faulty in this window: never train on it */
} driftlet_result_t;

/* Lives at the start of the RAM given to `driftlet_monitor_start`. */
typedef struct driftlet_monitor driftlet_monitor_t;

/* Bytes of 8-aligned RAM that a model needs, the window buffer included. */
uint32_t driftlet_monitor_ram(const driftlet_blob_t *blob);

/* Runs the blob's known answers, and starts a monitor in `ram` at `concept_id`, or at the blob's first concept if it
 * has no such one. Overwrites `ram` unless the error is DRIFTLET_ERROR_RAM. */
driftlet_error_t driftlet_monitor_start(driftlet_monitor_t *ram, uint32_t size, const driftlet_blob_t *blob,
                                        uint16_t concept_id);

/* The same, but also writes the answers that it worked out, one more than there are concepts: for making a blob. */
driftlet_error_t driftlet_monitor_answer(driftlet_monitor_t *ram, uint32_t size, const driftlet_blob_t *blob,
                                         uint16_t concept_id, uint32_t *answers);

/* Where the caller puts the next window. */
void *driftlet_monitor_window(driftlet_monitor_t *monitor);

/* Takes that window. */
const driftlet_result_t *driftlet_monitor_step(driftlet_monitor_t *monitor);

/* In place of a class below: the model's own networks find it. */
#define DRIFTLET_CLASSIFY 255U

/* Takes that window with the class that the caller's own model gave it. The networks do not run. */
const driftlet_result_t *driftlet_monitor_step_as(driftlet_monitor_t *monitor, uint8_t class_index);

/* The detector alone: takes a vector of features that the caller made, and its class. */
const driftlet_result_t *driftlet_monitor_observe(driftlet_monitor_t *monitor, const int16_t *features,
                                                  uint8_t class_index);

/* Takes the news that the sensor gave nothing usable for a window's time. */
const driftlet_result_t *driftlet_monitor_miss(driftlet_monitor_t *monitor);

/* Goes on with an episode that was open before the monitor was started again; raises no second drift. */
void driftlet_monitor_resume(driftlet_monitor_t *monitor);

/* The last window's latent, padded. Good until the next window is filled, and only if no episode was open. */
const int16_t *driftlet_monitor_latent(driftlet_monitor_t *monitor);

/* The last window's features and result. */
const int16_t *driftlet_monitor_features(const driftlet_monitor_t *monitor);
const driftlet_result_t *driftlet_monitor_result(const driftlet_monitor_t *monitor);

#endif
