#include "driftlet_paper.h"

driftlet_check_t driftlet_paper_check(driftlet_track_t *track, const driftlet_context_t *context) {
    const driftlet_mode_t *mode = driftlet_blob_at(context->blob, track->mode);
    const driftlet_latent_limit_t *limits = driftlet_mode_latent_limits(mode, context->work.width);
    int16_t *moving = driftlet_track_centroid(track);
    int16_t *moved = context->work.residual;
    bool outside = false;
    bool gone = false;
    if (context->class_index != DRIFTLET_CLASSIFY) {
        return DRIFTLET_CHECK_NONE; /* no latent */
    }
    for (uint32_t i = 0; i < mode->latents; i++) {
        driftlet_latent_limit_t now = {(int16_t)(track->visits ? moving[i] : limits[i].centroid), limits[i].limit};
        outside |= driftlet_latent_is_past(context->work.latent[i] * 128, &now);
        moved[i] = (int16_t)((now.centroid + context->work.latent[i] * 128) / 2);
        gone |= driftlet_latent_is_past(moved[i], &limits[i]);
    }
    if (outside || gone) {
        return outside ? DRIFTLET_CHECK_VARIANCE : DRIFTLET_CHECK_SHIFT;
    }
    for (uint32_t i = 0; i < mode->latents; i++) {
        moving[i] = moved[i];
    }
    track->visits = 1;
    return DRIFTLET_CHECK_NONE;
}
