#include "driftlet_detector.h"

#include <stddef.h>

#include "driftlet_paper.h"
#include "driftlet_vector.h"

#define AWAY 256U       /* a mode not seen for this many windows may have wandered meanwhile */
#define RECENT 32U      /* modes seen this close before a drift are its witnesses */
#define OUTLIER_WORTH 6 /* ordinary windows that one outlier outweighs: more than 1 in 7 adds up */
#define OUTLIER_LIMIT 72

#define EACH_TRACK(track, detector, context)                                                                           \
    for (driftlet_track_t * (track) = (driftlet_track_t *)((detector) + 1);                                            \
         (uint8_t *)(track) < (uint8_t *)(detector) + (detector)->size;                                                \
         (track) = (driftlet_track_t *)((uint8_t *)(track) + driftlet_track_size((context)->work.width)))

static const driftlet_mode_t *mode_of(const driftlet_track_t *track, const driftlet_context_t *context) {
    return driftlet_blob_at(context->blob, track->mode);
}

static void clear_votes(driftlet_detector_t *detector) {
    detector->flags = 0;
    detector->shift = 0;
    detector->rival = 0;
    detector->outliers = 0;
    detector->votes = 0;
    detector->calm = 0;
}

void driftlet_detector_start(driftlet_detector_t *detector, const driftlet_concept_t *concept_,
                             const driftlet_context_t *context) {
    const uint8_t *base = (const uint8_t *)context->blob;
    const void *mode = concept_;
    detector->concept_ = (uint32_t)((const uint8_t *)concept_ - base);
    detector->size = driftlet_detector_size(concept_, context->work.width);
    clear_votes(detector);
    EACH_TRACK(track, detector, context) {
        mode = driftlet_section_skip(mode, 3);
        track->mode = (uint32_t)((const uint8_t *)mode - base);
        track->seen = context->clock - AWAY;
        driftlet_track_start(track, mode, context->work.width);
    }
}

/* A drift is over only when a mode that was running at the time looks right again, and "off" always looks right. */
static void name_witnesses(driftlet_detector_t *detector, const driftlet_context_t *context) {
    bool any_recent = false;
    bool any_running = false;
    EACH_TRACK(track, detector, context) {
        track->witness = context->clock - track->seen < RECENT;
        any_recent |= track->witness;
        any_running |= track->witness && !mode_of(track, context)->idle;
    }
    EACH_TRACK(track, detector, context) {
        bool idle = mode_of(track, context)->idle;
        track->witness = any_recent ? track->witness && !(idle && any_running) : !idle;
    }
}

void driftlet_detector_assume(driftlet_detector_t *detector, driftlet_role_t role, const driftlet_context_t *context) {
    if (role == DRIFTLET_ROLE_DRIFTED) {
        detector->calm = 0;
        name_witnesses(detector, context);
        return;
    }
    clear_votes(detector);
    EACH_TRACK(track, detector, context) {
        const driftlet_mode_t *mode = mode_of(track, context);
        if (track->worn && role == DRIFTLET_ROLE_CANDIDATE) {
            driftlet_track_start(track, mode, context->work.width);
        }
        driftlet_track_clear(track, mode, context->work.width);
        track->witness = !mode->idle;
    }
}

uint32_t driftlet_concept_classify(const driftlet_concept_t *concept_, const driftlet_work_t *work) {
    const int16_t *centre = (const int16_t *)(concept_ + 1);
    const driftlet_network_t *encoder = driftlet_section_next(concept_);
    const driftlet_network_t *head = driftlet_section_next(encoder);
    driftlet_vector_scale(work->residual, work->features, centre, centre + work->width, work->width);
    driftlet_network_run(encoder, work->residual, work->latent, work->scratch);
    driftlet_network_run(head, work->latent, work->spare, work->scratch);
    uint32_t best = 0;
    for (uint32_t i = 1; i < head->outputs; i++) {
        best = work->spare[i] > work->spare[best] ? i : best;
    }
    return best;
}

/* The nearest mode of this class, or of any class if `class_index` is DRIFTLET_CLASSIFY. NULL if there is none. */
static driftlet_track_t *nearest(driftlet_detector_t *detector, uint32_t class_index,
                                 const driftlet_context_t *context) {
    driftlet_track_t *best = NULL;
    uint32_t least = 0; /* not worked out until there is a second mode to compare */
    EACH_TRACK(track, detector, context) {
        const driftlet_mode_t *mode = mode_of(track, context);
        if (class_index != DRIFTLET_CLASSIFY && mode->class_index != class_index) {
            continue;
        }
        if (!best) {
            best = track;
            continue;
        }
        least = least ? least : driftlet_track_misfit(best, mode_of(best, context), &context->work);
        uint32_t misfit = driftlet_track_misfit(track, mode, &context->work);
        if (misfit < least) {
            least = misfit;
            best = track;
        }
    }
    return best;
}

static bool latent_is_outside(const driftlet_mode_t *mode, const driftlet_context_t *context) {
    const driftlet_latent_limit_t *limits = driftlet_mode_latent_limits(mode, context->work.width);
    bool outside = false;
    if (context->class_index == DRIFTLET_CLASSIFY) {
        for (uint32_t i = 0; i < mode->latents; i++) {
            outside |= driftlet_latent_is_past(context->work.latent[i] * 128, &limits[i]);
        }
    }
    return outside;
}

/* No one window may add more than a third of the limit, or undo more than a quarter. */
static int32_t accumulate(int32_t sum, int32_t evidence, int32_t limit) {
    return driftlet_clamp(sum + driftlet_clamp(evidence, -(limit >> 2), (limit * 85) >> 8), 0, limit + (limit >> 1));
}

static driftlet_check_t check(driftlet_detector_t *detector, driftlet_track_t *track, driftlet_role_t role,
                              const driftlet_context_t *context, bool *outlier) {
    const driftlet_mode_t *mode = mode_of(track, context);
    const int32_t limit = context->settings->limit;
    if (role == DRIFTLET_ROLE_ACTIVE && context->clock - track->seen > AWAY) {
        driftlet_track_clear(track, mode, context->work.width);
    }
    driftlet_measure_t measure = driftlet_track_measure(track, mode, &context->work);
    bool outside = measure.energy > mode->energy_limit || latent_is_outside(mode, context);
    *outlier = measure.energy >> 1 > mode->energy_limit;

    /* A change that raised a drift must shrink well below the minimum size before it counts as gone. */
    int32_t allowance = (int32_t)((mode->allowance + track->slack) >> (role == DRIFTLET_ROLE_DRIFTED));
    int32_t shift = driftlet_clamp(measure.shift - allowance, -(1 << 22), 1 << 22);
    detector->shift = accumulate(detector->shift, (shift * mode->weight) >> 8, limit);
    detector->rival = accumulate(detector->rival, driftlet_track_rival(mode, &context->work), limit);
    detector->outliers =
        (uint16_t)driftlet_clamp(detector->outliers + (outside ? OUTLIER_WORTH : -1), 0, OUTLIER_LIMIT + 16);

    bool suspect = outside || detector->shift > limit >> 1 || detector->rival > limit >> 1;
    if (track->worn || (role == DRIFTLET_ROLE_ACTIVE && !suspect)) {
        driftlet_track_follow(track, mode, &context->work);
    }
    if (detector->rival >= limit) {
        return DRIFTLET_CHECK_RECALL;
    }
    if (detector->shift >= limit) {
        return DRIFTLET_CHECK_SHIFT;
    }
    if (track->worn) {
        return DRIFTLET_CHECK_WEAR;
    }
    return outside || detector->outliers >= OUTLIER_LIMIT ? DRIFTLET_CHECK_VARIANCE : DRIFTLET_CHECK_NONE;
}

static void vote(driftlet_detector_t *detector, bool flagged, const driftlet_settings_t *settings) {
    detector->votes = (uint8_t)(detector->votes + flagged - ((detector->flags >> (settings->vote_window - 1)) & 1U));
    detector->flags = detector->flags << 1 | flagged;
}

driftlet_verdict_t driftlet_detector_step(driftlet_detector_t *detector, driftlet_role_t role,
                                          const driftlet_context_t *context) {
    const driftlet_settings_t *settings = context->settings;
    const bool paper = DRIFTLET_PAPER && settings->flags & DRIFTLET_SETTING_PAPER;
    driftlet_verdict_t verdict = {NULL, NULL, (uint8_t)context->class_index, DRIFTLET_CHECK_CLASS, false, 0};
    if (context->class_index == DRIFTLET_CLASSIFY) {
        const driftlet_concept_t *concept_ = driftlet_blob_at(context->blob, detector->concept_);
        verdict.class_index = (uint8_t)driftlet_concept_classify(concept_, &context->work);
        verdict.output = context->work.spare[0];
    }
    /* An unverified class is always flagged, but the nearest mode still says whether the window is far out. */
    driftlet_track_t *own = nearest(detector, verdict.class_index, context);
    driftlet_track_t *track = own ? own : nearest(detector, DRIFTLET_CLASSIFY, context);
    verdict.mode = mode_of(track, context); /* NOLINT(clang-analyzer-core.NullDereference): a concept has a mode */
    if (own) {
        verdict.check = (uint8_t)(paper ? driftlet_paper_check(track, context)
                                        : check(detector, track, role, context, &verdict.outlier));
        verdict.worn = track->worn ? driftlet_track_centroid(track) : NULL;
        track->seen = context->clock;
    } else {
        verdict.outlier = !paper && driftlet_track_misfit(track, verdict.mode, &context->work) - verdict.mode->volume >
                                        2 * verdict.mode->energy_limit;
    }
    vote(detector, verdict.check, settings);

    bool doubt = 2 * detector->votes >= settings->votes || 2 * detector->shift > settings->limit ||
                 2 * detector->rival > settings->limit;
    if (paper) {
        detector->calm =
            verdict.check || role != DRIFTLET_ROLE_CANDIDATE ? 0 : UINT8_MAX; /* it recalls on one window */
    } else if (doubt) {
        detector->calm = 0;
    } else if (!verdict.check && track->witness && track->visits > 2) { /* the shift check needs a mean to go on */
        detector->calm += detector->calm < UINT8_MAX;
    }
    return verdict;
}
