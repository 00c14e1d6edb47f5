/* The functions of driftlet_vector.h. */
#include "driftlet_dsp.h"
#include "driftlet_vector.h"

#if DRIFTLET_DSP
/* clang-format off */

#if DRIFTLET_GAIN_BITS != 14 || DRIFTLET_RESIDUAL_CLIP != 24
#error "the constants below must follow"
#endif

#define SCALE(x, centre, gain)                  \
    "qsub16 " #x ", " #x ", " #centre "     \n" \
    "smlabb " #centre ", " #x ", " #gain ", lr \n" \
    "smlatt " #x ", " #x ", " #gain ", lr   \n" \
    "ssat   " #centre ", #8, " #centre ", asr #14 \n" \
    "ssat   " #x ", #8, " #x ", asr #14     \n" \
    "pkhbt  " #x ", " #centre ", " #x ", lsl #16 \n"

DRIFTLET_ASSEMBLY void driftlet_vector_scale(DRIFTLET_IN_REGISTER int16_t *out, DRIFTLET_IN_REGISTER const int16_t *x,
                                             DRIFTLET_IN_REGISTER const int16_t *centre,
                                             DRIFTLET_IN_REGISTER const int16_t *gain,
                                             DRIFTLET_IN_REGISTER uint32_t count) {
    __asm__(
        "push   {r4-r10, lr}            \n"
        "ldr    r10, [sp, #32]          \n"
        "mov    lr, #0x2000             \n"
        "1:                             \n"
        "ldm    r1!, {r4, r5}           \n"
        "ldm    r2!, {r6, r7}           \n"
        "ldm    r3!, {r8, r9}           \n"
        SCALE(r4, r6, r8)
        SCALE(r5, r7, r9)
        "stm    r0!, {r4, r5}           \n"
        "subs   r10, #4                 \n"
        "bne    1b                      \n"
        "pop    {r4-r10, pc}            \n");
}

DRIFTLET_ASSEMBLY int32_t driftlet_vector_subtract(DRIFTLET_IN_REGISTER int16_t *out,
                                                   DRIFTLET_IN_REGISTER const int16_t *a,
                                                   DRIFTLET_IN_REGISTER const int16_t *b,
                                                   DRIFTLET_IN_REGISTER uint32_t count) {
    __asm__(
        "push   {r4-r7, lr}             \n"
        "mov    r12, #0                 \n"
        "mov    lr, #0x00010001         \n"
        "1:                             \n"
        "ldm    r1!, {r4, r5}           \n"
        "ldm    r2!, {r6, r7}           \n"
        "qsub16 r4, r4, r6              \n"
        "qsub16 r5, r5, r7              \n"
        "smlad  r12, r4, lr, r12        \n"
        "smlad  r12, r5, lr, r12        \n"
        "stm    r0!, {r4, r5}           \n"
        "subs   r3, #4                  \n"
        "bne    1b                      \n"
        "mov    r0, r12                 \n"
        "pop    {r4-r7, pc}             \n");
}

DRIFTLET_ASSEMBLY int32_t driftlet_vector_dot(DRIFTLET_IN_REGISTER const int16_t *a,
                                              DRIFTLET_IN_REGISTER const int16_t *b,
                                              DRIFTLET_IN_REGISTER uint32_t count) {
    __asm__(
        "push   {r4-r10, lr}            \n"
        "movs   r3, #0                  \n"
        "1:                             \n"
        "ldm    r0!, {r4-r7}            \n"
        "ldm    r1!, {r8-r10, lr}       \n"
        "smlad  r3, r4, r8, r3          \n"
        "smlad  r3, r5, r9, r3          \n"
        "smlad  r3, r6, r10, r3         \n"
        "smlad  r3, r7, lr, r3          \n"
        "subs   r2, #8                  \n"
        "bne    1b                      \n"
        "mov    r0, r3                  \n"
        "pop    {r4-r10, pc}            \n");
}

/* r2 is `bits`, r3 the dither, and lr 16 less `bits`. */
#define FOLLOW(mean, x)                         \
    "qsub16 " #x ", " #x ", " #mean "       \n" \
    "sxtah  r8, r3, " #x ", ror #16         \n" \
    "sxtah  " #x ", r3, " #x "              \n" \
    "lsl    r8, r8, lr                      \n" \
    "asrs   " #x ", r2                      \n" \
    "pkhbt  " #x ", " #x ", r8              \n" \
    "sadd16 " #mean ", " #mean ", " #x "    \n"

DRIFTLET_ASSEMBLY void driftlet_vector_follow(DRIFTLET_IN_REGISTER int16_t *mean, DRIFTLET_IN_REGISTER const int16_t *x,
                                              DRIFTLET_IN_REGISTER uint32_t bits, DRIFTLET_IN_REGISTER int32_t dither,
                                              DRIFTLET_IN_REGISTER uint32_t count) {
    __asm__(
        "push   {r4-r8, lr}             \n"
        "ldr    r12, [sp, #24]          \n"
        "rsb    lr, r2, #16             \n"
        "1:                             \n"
        "ldrd   r4, r5, [r0]            \n"
        "ldm    r1!, {r6, r7}           \n"
        FOLLOW(r4, r6)
        FOLLOW(r5, r7)
        "stm    r0!, {r4, r5}           \n"
        "subs   r12, #4                 \n"
        "bne    1b                      \n"
        "pop    {r4-r8, pc}             \n");
}

/* r12 and lr hold the limits. The shift spills the low half's sign into the high one, hence the mask. */
#define CLIP(x, common)                         \
    "ssub16 " #x ", " #x ", " #common "     \n" \
    "smlad  r3, " #x ", " #x ", r3          \n" \
    "ssub16 " #common ", " #x ", r12        \n" \
    "sel    " #x ", r12, " #x "             \n" \
    "ssub16 " #common ", " #x ", lr         \n" \
    "sel    " #x ", " #x ", lr              \n" \
    "lsls   " #x ", #4                      \n" \
    "bic    " #x ", " #x ", #0xf0000        \n"

DRIFTLET_ASSEMBLY uint32_t driftlet_vector_clip(DRIFTLET_IN_REGISTER int16_t *x,
                                                DRIFTLET_IN_REGISTER const int16_t *common,
                                                DRIFTLET_IN_REGISTER uint32_t count) {
    __asm__(
        "push   {r4-r7, lr}             \n"
        "movs   r3, #0                  \n"
        "mov    r12, #0x00180018        \n"
        "ssub16 lr, r3, r12             \n"
        "1:                             \n"
        "ldrd   r4, r5, [r0]            \n"
        "ldm    r1!, {r6, r7}           \n"
        CLIP(r4, r6)
        CLIP(r5, r7)
        "stm    r0!, {r4, r5}           \n"
        "subs   r2, #4                  \n"
        "bne    1b                      \n"
        "mov    r0, r3                  \n"
        "pop    {r4-r7, pc}             \n");
}

#endif
