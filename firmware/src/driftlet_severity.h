/* How large a change is: the unclipped distance of recent windows from the original baseline. */
#ifndef DRIFTLET_SEVERITY_H
#define DRIFTLET_SEVERITY_H

#include "driftlet_detector.h"

/* Goes with a vector: the mean change of each feature. */
typedef struct driftlet_severity {
    uint16_t windows;  /* in that mean; 0 starts it afresh */
    uint16_t reported; /* the severity at the last drift or escalation */
} driftlet_severity_t;

/* Adds the window to the mean change, and writes the size of that, and what moved most, into `event`. Returns false
 * if the window came from a machine at rest, whose change says nothing of its state. */
bool driftlet_severity_add(driftlet_severity_t *severity, int16_t *change, const driftlet_verdict_t *verdict,
                           const driftlet_work_t *work, bool is_signal, driftlet_event_t *event);

/* Whether `now` is enough above the last report for another. */
bool driftlet_severity_has_grown(const driftlet_severity_t *severity, uint32_t now);

#endif
