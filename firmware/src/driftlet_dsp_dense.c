#include "driftlet_dsp.h"

#if DRIFTLET_DSP
/* clang-format off */

/* Four columns of two rows. `low` sums the even row, and `mixed` 256 times the odd row plus the even one. */
#define FOUR_COLUMNS(low, mixed, pairs, first, second)    \
    "ldrd   r12, lr, [" #pairs "], #8                 \n" \
    "smlad  " #mixed ", r12, " #first ", " #mixed "   \n" \
    "smlad  " #mixed ", lr, " #second ", " #mixed "   \n" \
    "sxtb16 r12, r12                                  \n" \
    "sxtb16 lr, lr                                    \n" \
    "smlad  " #low ", r12, " #first ", " #low "       \n" \
    "smlad  " #low ", lr, " #second ", " #low "       \n"

/* From twice a sum to an output. r8 is the multiplier, r9 the rounding and the zero point, and r10 the shift. */
#define RESCALE(sum)                            \
    "add    r2, r9, " #sum ", asr #31       \n" \
    "smmlar " #sum ", " #sum ", r8, r2      \n" \
    "asr    " #sum ", " #sum ", r10         \n" \
    "ssat   " #sum ", #8, " #sum "          \n"

/* Leaves both outputs in `low`. */
#define FINISH_TWO_ROWS(low, mixed)                       \
    "subs   " #mixed ", " #mixed ", " #low "          \n" \
    "asrs   " #mixed ", " #mixed ", #7                \n" \
    "lsls   " #low ", " #low ", #1                    \n" \
    RESCALE(low)                                          \
    RESCALE(mixed)                                        \
    "pkhbt  " #low ", " #low ", " #mixed ", lsl #16   \n"

DRIFTLET_ASSEMBLY const driftlet_layer_t *driftlet_dsp_layer(DRIFTLET_IN_REGISTER const driftlet_layer_t *layer,
                                                             DRIFTLET_IN_REGISTER const int16_t *input,
                                                             DRIFTLET_IN_REGISTER int16_t *output) {
    __asm__(
        "push   {r4-r11, lr}            \n"
        "ldrh   r4, [r0]                \n" /* columns */
        "ldrh   r5, [r0, #2]            \n" /* rows */
        "ldrsb  r9, [r0, #6]            \n" /* zero */
        "ldrd   r8, r10, [r0, #8]       \n"
        "rsb    r10, r10, #0            \n"
        "lsl    r9, r9, #1              \n"
        "add    r9, r9, #1              \n"
        "lsl    r9, r9, r10             \n"
        "asr    r9, r9, #1              \n"
        "mov    r11, r2                 \n" /* the next output */
        "add    r12, r0, #16            \n" /* the next bias */
        "add    lr, r12, r5, lsl #2     \n" /* the end of the biases */
        "mov    r3, lr                  \n"
        "add    r0, r1, r4, lsl #1      \n" /* the end of the input */
        "push   {r1, r8-r12, lr}        \n"
        "1:                             \n" /* four rows */
        "ldm    r12!, {r4-r7}           \n"
        "strd   r11, r12, [sp, #16]     \n"
        "mov    r2, r3                  \n"
        "sub    r8, r0, r1              \n"
        "add    r3, r8                  \n"
        "2:                             \n" /* eight columns */
        "ldm    r1!, {r8-r11}           \n"
        FOUR_COLUMNS(r4, r5, r2, r8, r9)
        FOUR_COLUMNS(r4, r5, r2, r10, r11)
        FOUR_COLUMNS(r6, r7, r3, r8, r9)
        FOUR_COLUMNS(r6, r7, r3, r10, r11)
        "cmp    r1, r0                  \n"
        "bne    2b                      \n"
        "ldm    sp, {r1, r8-r12, lr}    \n"
        FINISH_TWO_ROWS(r4, r5)
        FINISH_TWO_ROWS(r6, r7)
        "stm    r11!, {r4, r6}          \n"
        "cmp    r12, lr                 \n"
        "bne    1b                      \n"
        "mov    r0, r3                  \n"
        "add    sp, #28                 \n"
        "pop    {r4-r11, pc}            \n");
}

DRIFTLET_ASSEMBLY void driftlet_dsp_products(DRIFTLET_IN_REGISTER uint32_t sums[2],
                                             DRIFTLET_IN_REGISTER const int16_t *pairs,
                                             DRIFTLET_IN_REGISTER const int16_t *input,
                                             DRIFTLET_IN_REGISTER uint32_t count) {
    __asm__(
        "push   {r4-r9, lr}             \n"
        "ldrd   r8, r9, [r0]            \n"
        "1:                             \n"
        "ldm    r2!, {r4-r7}            \n"
        FOUR_COLUMNS(r8, r9, r1, r4, r5)
        FOUR_COLUMNS(r8, r9, r1, r6, r7)
        "subs   r3, #8                  \n"
        "bne    1b                      \n"
        "strd   r8, r9, [r0]            \n"
        "pop    {r4-r9, pc}             \n");
}

#endif
