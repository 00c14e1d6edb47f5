#include "driftlet_dsp.h"

#if DRIFTLET_DSP
/* clang-format off */

#define EACH_WORD(STEP) STEP(r4) STEP(r5) STEP(r6) STEP(r7) STEP(r8) STEP(r9) STEP(r10) STEP(r11)

#define ADD_MOMENTS(word)                       \
    "smlad  r3, " #word ", r2, r3           \n" \
    "smlald r12, lr, " #word ", " #word "   \n"

DRIFTLET_ASSEMBLY void driftlet_dsp_moments(DRIFTLET_IN_REGISTER const int16_t *block,
                                            DRIFTLET_IN_REGISTER uint32_t count,
                                            DRIFTLET_IN_REGISTER driftlet_moments_t *moments) {
    __asm__(
        "push   {r2, r4-r11, lr}        \n"
        "mov    r2, #0x00010001         \n"
        "movs   r3, #0                  \n"
        "umull  r12, lr, r3, r3         \n"
        "1:                             \n"
        "ldm    r0!, {r4-r11}           \n"
        EACH_WORD(ADD_MOMENTS)
        "subs   r1, #16                 \n"
        "bne    1b                      \n"
        "ldr    r2, [sp]                \n"
        "stm    r2, {r3, r12, lr}       \n"
        "pop    {r2, r4-r11, pc}        \n");
}

#define SCALE(word)                             \
    "smlawb r12, r2, " #word ", r3          \n" \
    "smlawt " #word ", r2, " #word ", r3    \n" \
    "pkhbt  " #word ", r12, " #word ", lsl #16 \n"

DRIFTLET_ASSEMBLY void driftlet_dsp_scale(DRIFTLET_IN_REGISTER int16_t *block, DRIFTLET_IN_REGISTER uint32_t count,
                                          DRIFTLET_IN_REGISTER uint32_t gain, DRIFTLET_IN_REGISTER uint32_t offset) {
    __asm__(
        "push   {r4-r11}                \n"
        "1:                             \n"
        "ldm    r0, {r4-r11}            \n"
        EACH_WORD(SCALE)
        "stm    r0!, {r4-r11}           \n"
        "subs   r1, #16                 \n"
        "bne    1b                      \n"
        "pop    {r4-r11}                \n"
        "bx     lr                      \n");
}

DRIFTLET_ASSEMBLY void driftlet_dsp_taper(DRIFTLET_IN_REGISTER int16_t *block, DRIFTLET_IN_REGISTER uint32_t count,
                                          DRIFTLET_IN_REGISTER const int16_t *taper,
                                          DRIFTLET_IN_REGISTER uint32_t edge) {
    __asm__(
        "push   {r4-r7, lr}             \n"
        "add    r1, r0, r1, lsl #1      \n"
        "mov    r12, #0x4000            \n"
        "1:                             \n"
        "ldr    r4, [r2], #4            \n"
        "ldr    r5, [r0]                \n"
        "ldr    r6, [r1, #-4]!          \n"
        "smlabb r7, r5, r4, r12         \n"
        "smlatt r5, r5, r4, r12         \n"
        "lsls   r5, #1                  \n"
        "pkhtb  r5, r5, r7, asr #15     \n"
        "smlabt r7, r6, r4, r12         \n"
        "smlatb r6, r6, r4, r12         \n"
        "lsls   r6, #1                  \n"
        "pkhtb  r6, r6, r7, asr #15     \n"
        "str    r5, [r0], #4            \n"
        "str    r6, [r1]                \n"
        "subs   r3, #2                  \n"
        "bne    1b                      \n"
        "pop    {r4-r7, pc}             \n");
}

#endif
