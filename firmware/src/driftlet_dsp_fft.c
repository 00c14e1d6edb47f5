/* A register holds one complex number, with the real part in its low half. */
#include "driftlet_dsp.h"

#if DRIFTLET_DSP
/* clang-format off */

/* The outputs are left in a, b, spare and d; c is free afterwards. */
#define BUTTERFLY(a, b, c, d, spare)            \
    "sadd16 " #spare ", " #a ", " #c "      \n" \
    "ssub16 " #c ", " #a ", " #c "          \n" \
    "sadd16 " #a ", " #b ", " #d "          \n" \
    "ssub16 " #d ", " #b ", " #d "          \n" \
    "ssub16 " #b ", " #spare ", " #a "      \n" \
    "sadd16 " #a ", " #spare ", " #a "      \n" \
    "ssax   " #spare ", " #c ", " #d "      \n" \
    "sasx   " #d ", " #c ", " #d "          \n"

/* value * twiddle / 2, with 0x8000 in lr. */
#define TURN(value, twiddle)                            \
    "smlsd  r6, " #value ", " #twiddle ", lr        \n" \
    "smladx " #value ", " #value ", " #twiddle ", lr \n" \
    "pkhtb  " #value ", " #value ", r6, asr #16     \n"

/* From r4, r5, r7 and r8 to r4, r5, r6 and r8, with the twiddles in r9 to r11 and 0 in r12. */
#define TURNED_BUTTERFLY                \
    "shadd16 r4, r4, r12            \n" \
    TURN(r5, r9)                        \
    TURN(r7, r10)                       \
    TURN(r8, r11)                       \
    BUTTERFLY(r4, r5, r7, r8, r6)

DRIFTLET_ASSEMBLY void driftlet_dsp_first_pass_of_two(DRIFTLET_IN_REGISTER int16_t *block,
                                                      DRIFTLET_IN_REGISTER uint32_t stride) {
    __asm__(
        "push   {r4-r7, lr}             \n"
        "add    r2, r0, r1, lsl #1      \n"
        "1:                             \n"
        "ldrd   r4, r5, [r0]            \n"
        "ldrd   r6, r7, [r2]            \n"
        "sadd16 r3, r4, r6              \n"
        "ssub16 r6, r4, r6              \n"
        "sadd16 r4, r5, r7              \n"
        "ssub16 r7, r5, r7              \n"
        "stm    r0!, {r3, r4}           \n"
        "stm    r2!, {r6, r7}           \n"
        "subs   r1, #4                  \n"
        "bne    1b                      \n"
        "pop    {r4-r7, pc}             \n");
}

DRIFTLET_ASSEMBLY void driftlet_dsp_first_pass_of_four(DRIFTLET_IN_REGISTER int16_t *block,
                                                       DRIFTLET_IN_REGISTER uint32_t stride) {
    __asm__(
        "push   {r4-r11, lr}            \n"
        "add    lr, r0, r1, lsl #1      \n"
        "add    r2, r0, r1, lsl #2      \n"
        "add    r3, r2, r1, lsl #1      \n"
        "1:                             \n"
        "ldrd   r4, r8, [r0]            \n"
        "ldrd   r5, r9, [lr]            \n"
        "ldrd   r6, r10, [r2]           \n"
        "ldrd   r7, r11, [r3]           \n"
        BUTTERFLY(r4, r5, r6, r7, r12)
        BUTTERFLY(r8, r9, r10, r11, r6)
        "strd   r4, r8, [r0], #8        \n"
        "strd   r5, r9, [lr], #8        \n"
        "strd   r12, r6, [r2], #8       \n"
        "strd   r7, r11, [r3], #8       \n"
        "subs   r1, #4                  \n"
        "bne    1b                      \n"
        "pop    {r4-r11, pc}            \n");
}

/* r2 and r3 are one stride and three, in bytes. */
#define STRIDED_BUTTERFLY               \
    "ldr    r4, [r0]                \n" \
    "ldr    r5, [r0, r2]            \n" \
    "ldr    r7, [r0, r2, lsl #1]    \n" \
    "ldr    r8, [r0, r3]            \n" \
    TURNED_BUTTERFLY                    \
    "str    r5, [r0, r2]            \n" \
    "str    r6, [r0, r2, lsl #1]    \n" \
    "str    r8, [r0, r3]            \n" \
    "str    r4, [r0], #4            \n"

DRIFTLET_ASSEMBLY void driftlet_dsp_pass(DRIFTLET_IN_REGISTER int16_t *block, DRIFTLET_IN_REGISTER const int16_t *end,
                                         DRIFTLET_IN_REGISTER uint32_t stride,
                                         DRIFTLET_IN_REGISTER const driftlet_twiddles_t *twiddles) {
    __asm__(
        "push   {r1-r11, lr}            \n"
        "adds   r5, r3, #4              \n" /* first */
        "add    r6, r3, #772            \n" /* higher */
        "lsls   r2, #1                  \n"
        "add    r3, r2, r2, lsl #1      \n"
        "mov    r12, #0                 \n"
        "mov    lr, #0x8000             \n"
        "1:                             \n" /* a group */
        "ldr    r9, [r5], #4            \n"
        "ldm    r6!, {r10, r11}         \n"
        "strd   r5, r6, [sp, #4]        \n"
        "adds   r1, r0, r2              \n"
        "2:                             \n"
        STRIDED_BUTTERFLY
        STRIDED_BUTTERFLY
        "cmp    r0, r1                  \n"
        "bne    2b                      \n"
        "ldm    sp, {r4-r6}             \n"
        "add    r0, r3                  \n"
        "cmp    r0, r4                  \n"
        "bne    1b                      \n"
        "pop    {r1-r11, pc}            \n");
}

DRIFTLET_ASSEMBLY void driftlet_dsp_last_pass(DRIFTLET_IN_REGISTER int16_t *block,
                                              DRIFTLET_IN_REGISTER const int16_t *end,
                                              DRIFTLET_IN_REGISTER const driftlet_twiddles_t *twiddles) {
    __asm__(
        "push   {r4-r11, lr}            \n"
        "mov    r12, #0                 \n"
        "mov    lr, #0x8000             \n"
        "add    r3, r2, #772            \n" /* higher */
        "1:                             \n"
        "ldm    r0, {r4, r5, r7, r8}    \n"
        "ldr    r9, [r2, #4]!           \n"
        "ldm    r3!, {r10, r11}         \n"
        TURNED_BUTTERFLY
        "stm    r0!, {r4, r5, r6, r8}   \n"
        "cmp    r0, r1                  \n"
        "bne    1b                      \n"
        "pop    {r4-r11, pc}            \n");
}

/* Leaves the even part in r9 and the turned odd part in `bin`, with the twiddle in r8 and 0x4000 in lr. */
#define UNTANGLE(bin, mirror)                       \
    "ror    " #mirror ", " #mirror ", #16       \n" \
    "shsax  r9, " #bin ", " #mirror "           \n" \
    "shasx  " #bin ", " #bin ", " #mirror "     \n" \
    "smlsd  " #mirror ", " #bin ", r8, lr       \n" \
    "smladx " #bin ", " #bin ", r8, lr          \n" \
    "lsls   " #bin ", #1                        \n" \
    "pkhtb  " #bin ", " #bin ", " #mirror ", asr #15 \n"

#define ADD_ENERGY(bin, band)                   \
    "ldr    r9, [r3, " #band ", lsl #2]     \n" \
    "smlad  r9, " #bin ", " #bin ", r9      \n" \
    "str    r9, [r3, " #band ", lsl #2]     \n"

/* `first` and `second` are the instructions that make the two bins. */
#define ADD_TWO_BINS(bin, mirror, first, second)    \
    UNTANGLE(bin, mirror)                           \
    #second " " #mirror ", r9, " #bin "         \n" \
    #first " " #bin ", r9, " #bin "             \n" \
    "ldrb   r10, [r2], #1                       \n" \
    ADD_ENERGY(bin, r10)                            \
    "ldrb   r10, [r2], #1                       \n" \
    ADD_ENERGY(mirror, r10)

DRIFTLET_ASSEMBLY void driftlet_dsp_add_octaves(DRIFTLET_IN_REGISTER const int16_t *block,
                                                DRIFTLET_IN_REGISTER uint32_t size,
                                                DRIFTLET_IN_REGISTER const uint8_t *bands,
                                                DRIFTLET_IN_REGISTER uint32_t *energies,
                                                DRIFTLET_IN_REGISTER const int16_t *twiddles) {
    __asm__(
        "push   {r0, r1, r4-r11, lr}    \n"
        "mov    r12, #8                 \n" /* the octave's start, in halfwords */
        "mov    lr, #0x4000             \n"
        "1:                             \n"
        "ldr    r4, [sp]                \n"
        "ldr    r11, [sp, #44]          \n"
        "add    r0, r4, r12, lsl #1     \n"
        "add    r1, r4, r12, lsl #2     \n"
        "add    r11, r11, r12           \n"
        "2:                             \n"
        "ldm    r0!, {r4, r5}           \n"
        "ldmdb  r1!, {r6, r7}           \n"
        "ldr    r8, [r11], #4           \n"
        ADD_TWO_BINS(r4, r7, ssax, sasx)
        ADD_TWO_BINS(r5, r6, ssub16, sadd16)
        "cmp    r0, r1                  \n"
        "bne    2b                      \n"
        "ldr    r4, [sp, #4]            \n"
        "lsl    r12, r12, #1            \n"
        "cmp    r12, r4                 \n"
        "bne    1b                      \n"
        "pop    {r0, r1, r4-r11, pc}    \n");
}

#endif
