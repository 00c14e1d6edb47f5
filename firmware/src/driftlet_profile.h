/* Histograms of every window since the boot, from which a host follows the data's health over weeks.
 *
 * Counters only rise, and wrap. A host stores what they gained since it last looked, so a lost or repeated reply loses
 * nothing and counts nothing twice. docs/protocol.md gives the bins. */
#ifndef DRIFTLET_PROFILE_H
#define DRIFTLET_PROFILE_H

#include "driftlet_monitor.h"

/* Define it as 0 to leave profiles out: for the whole build, because it changes the size of a `driftlet_t`. */
#ifndef DRIFTLET_PROFILES
#define DRIFTLET_PROFILES 1
#endif

#define DRIFTLET_PROFILE_LEVELS 128 /* bins, shared out among the channels */
#define DRIFTLET_PROFILE_CHANNELS 8
#define DRIFTLET_PROFILE_LATENTS 8 /* dimensions, and bins for each */
#define DRIFTLET_PROFILE_CLASSES 32

/* Windows go on while this is sent, whole words at a time. So `encoder` must come after the latents that it names. */
typedef struct driftlet_profile {
    uint32_t latents[DRIFTLET_PROFILE_LATENTS * DRIFTLET_PROFILE_LATENTS];
    uint32_t encoder; /* the blob's CRC plus the concept's id */
    uint32_t since;   /* `counted`, when `encoder` was last set */
    uint32_t counted; /* windows in `latents` */
    uint32_t stored;  /* as many of them as the host has stored. Until that is all, no other encoder's are counted */
    uint32_t unusable[2];                       /* windows from a faulty sensor, and from none */
    uint32_t classes[DRIFTLET_PROFILE_CLASSES]; /* the last takes all further ones */
    uint32_t levels[DRIFTLET_PROFILE_LEVELS];
} driftlet_profile_t;

struct driftlet;

/* Counts the window that the device has just run, before its event is announced. */
void driftlet_profile_add(driftlet_profile_t *profile, const struct driftlet *device, bool missing);

#endif
