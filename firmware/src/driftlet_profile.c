#include "driftlet_device.h"

#if DRIFTLET_PROFILES

#include "driftlet_integer.h"
#include "driftlet_signal.h"

#define PROBE_BITS 4       /* log2 of the bands that are looked at, over all channels */
#define LOWEST_LEVEL 1024  /* below zero, in feature units */
#define SIGNAL_BIN_BITS 10 /* of a sum of probes: the bins span 96 dB */
#define TABLE_BIN_BITS 8   /* and these 8 sigmas */
#define LATENT_BIN_BITS 5
#define LOWEST_LATENT 112  /* below zero */
#define GOLDEN 0x9e3779b9U /* its multiples are spread evenly */

DRIFTLET_NOINLINE void count(uint32_t *bins, int32_t last, int32_t bin) {
    bins[driftlet_clamp(bin, 0, last)]++;
}

/* `dither` sends a value to one of its two nearest bins, so that a histogram's mean is exact however wide they are. */
void driftlet_profile_add(driftlet_profile_t *profile, const driftlet_t *device, bool missing) {
    if (!device->result.usable) {
        count(profile->unusable, 1, missing);
        return;
    }
    count(profile->classes, DRIFTLET_PROFILE_CLASSES - 1, device->result.class_index);

    uint32_t dither = device->index * GOLDEN, encoder = device->blob->crc + device->result.concept_id;
    if (profile->counted == profile->stored) {
        profile->encoder = encoder;
        profile->since = profile->counted;
    }
    if (profile->encoder == encoder && !device->episode) { /* in an episode, other concepts overwrite the latent */
        profile->counted++;
        const int16_t *latent = driftlet_monitor_latent(device->config.ram);
        uint32_t *bins = profile->latents;
        do {
            int32_t value = *latent++ + LOWEST_LATENT + (int32_t)(dither >> (32 - LATENT_BIN_BITS));
            count(bins, DRIFTLET_PROFILE_LATENTS - 1, value >> LATENT_BIN_BITS);
        } while ((bins += DRIFTLET_PROFILE_LATENTS) != &profile->encoder);
    }

    uint32_t channels = device->sensor.channels, probe_bits = PROBE_BITS, bands = 1, bits = TABLE_BIN_BITS;
    channels = channels < DRIFTLET_PROFILE_CHANNELS ? channels : DRIFTLET_PROFILE_CHANNELS;
    while (channels << probe_bits > 1U << PROBE_BITS) {
        probe_bits--;
    }
    if (!device->sensor.table) {
        bands = ((const driftlet_signal_t *)driftlet_blob_features(device->blob))->bands;
        bits = SIGNAL_BIN_BITS;
    }
    const int16_t *features = driftlet_monitor_features(device->config.ram);
    int32_t size = DRIFTLET_PROFILE_LEVELS >> PROBE_BITS << probe_bits;
    int32_t start = (LOWEST_LEVEL << probe_bits) + (int32_t)(dither >> (32 - bits));
    for (uint32_t *bins = profile->levels; channels--; bins += size, features += bands) {
        int32_t sum = start;
        uint32_t place = bands << probe_bits;
        do {
            place -= bands;
            sum += features[place >> probe_bits];
        } while (place);
        count(bins, size - 1, sum >> bits);
    }
}

#endif
