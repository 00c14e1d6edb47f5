/* Integer arithmetic that needs no helper from the compiler's library, on any CPU. */
#ifndef DRIFTLET_INTEGER_H
#define DRIFTLET_INTEGER_H

#include <stddef.h>
#include <stdint.h>

/* Inner loops must not turn into calls under -Os. */
#ifdef __GNUC__
#define DRIFTLET_INLINE static inline __attribute__((always_inline, unused))
#define DRIFTLET_NOINLINE static __attribute__((noinline))
typedef uint32_t __attribute__((may_alias)) driftlet_word_t; /* reads two halfwords, or a float's bits */
#else
#define DRIFTLET_INLINE static __forceinline
#define DRIFTLET_NOINLINE static
typedef uint32_t driftlet_word_t;
#endif

/* Unrolls the short loop that follows, under -Os too. */
#if defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 8)
#define DRIFTLET_UNROLL _Pragma("GCC unroll 8")
#else
#define DRIFTLET_UNROLL
#endif

/* Cortex-M4, M7 and M33. Define DRIFTLET_PORTABLE to leave their DSP instructions unused. */
#if defined(__GNUC__) && defined(__ARM_FEATURE_DSP) && defined(__thumb2__) && !defined(DRIFTLET_PORTABLE)
#define DRIFTLET_DSP 1
#else
#define DRIFTLET_DSP 0
#endif

/* Hosts, whose compilers turn a plain loop into vector instructions. Define it as 0 to test the other loops there. */
#ifndef DRIFTLET_VECTORISES
#if defined(__SSE2__) || defined(__aarch64__) || defined(_M_X64)
#define DRIFTLET_VECTORISES 1
#else
#define DRIFTLET_VECTORISES 0
#endif
#endif

/* Has two values worked out here. Otherwise gcc regroups a long sum, and runs out of registers. */
#if defined(__GNUC__) && !DRIFTLET_VECTORISES
#define DRIFTLET_SETTLE(a, b) __asm__ volatile("" : "+r"(a), "+r"(b))
#else
#define DRIFTLET_SETTLE(a, b) ((void)0)
#endif

/* CPUs that may lack a divider and a long multiplier. Define it as 1 to test their code elsewhere. */
#ifndef DRIFTLET_SMALL_ALU
#if defined(__XTENSA__) || (defined(__thumb__) && !defined(__thumb2__))
#define DRIFTLET_SMALL_ALU 1
#else
#define DRIFTLET_SMALL_ALU 0
#endif
#endif

DRIFTLET_INLINE int32_t driftlet_clamp(int32_t value, int32_t low, int32_t high) {
    value = value < low ? low : value;
    return value > high ? high : value;
}

DRIFTLET_INLINE int64_t driftlet_multiply(int32_t a, int32_t b) {
#if DRIFTLET_SMALL_ALU
    uint32_t low = (uint32_t)(a & 0xffff) * (uint32_t)(b & 0xffff);
    int32_t first = (a >> 16) * (b & 0xffff) + (int32_t)(low >> 16);
    int32_t second = (b >> 16) * (a & 0xffff) + (first & 0xffff);
    int32_t high = (a >> 16) * (b >> 16) + (first >> 16) + (second >> 16);
    return (int64_t)((uint64_t)(uint32_t)high << 32 | ((uint32_t)a * (uint32_t)b));
#else
    return (int64_t)a * b;
#endif
}

/* `divisor` is from 1 to 2^31. */
DRIFTLET_INLINE uint32_t driftlet_divide(uint32_t dividend, uint32_t divisor) {
#if DRIFTLET_SMALL_ALU
    uint32_t rest = 0;
    for (int bit = 0; bit < 32; bit++) {
        rest = rest << 1 | dividend >> 31;
        dividend <<= 1;
        if (rest >= divisor) {
            rest -= divisor;
            dividend++;
        }
    }
    return dividend;
#else
    return dividend / divisor;
#endif
}

/* `value` is not 0. */
DRIFTLET_INLINE uint32_t driftlet_leading_zeros(uint32_t value) {
#if defined(__GNUC__) && (defined(__ARM_FEATURE_CLZ) || defined(__XTENSA__) || defined(__x86_64__))
    return (uint32_t)__builtin_clz(value);
#else
    uint32_t zeros = value >> 16 ? 0 : 16;
    zeros += (value << zeros) >> 24 ? 0 : 8;
    zeros += (value << zeros) >> 28 ? 0 : 4;
    return zeros + (3U & 0x55acU >> ((value << zeros) >> 28 << 1));
#endif
}

/* (a * b >> 16) + c, where b fits in 16 bits and the product in 32. */
DRIFTLET_INLINE int32_t driftlet_multiply_add(int32_t a, int32_t b, int32_t c) {
#if DRIFTLET_DSP
    int32_t result;
    __asm__("smlawb %0, %1, %2, %3" : "=r"(result) : "r"(a), "r"(b), "r"(c));
    return result;
#else
    return (a * b >> 16) + c;
#endif
}

#define DRIFTLET_LOG_BITS 14

/* log2(value) + offset in Q14, within 0.001, by a cubic. `value` is not 0. */
DRIFTLET_INLINE int32_t driftlet_log2(uint32_t value, int32_t offset) {
    uint32_t zeros = driftlet_leading_zeros(value);
    int32_t fraction = (int32_t)((value << zeros) >> 16 & 0x7fff);
    int32_t slope = driftlet_multiply_add(driftlet_multiply_add(20498, fraction, -37831), fraction, 46559);
    return driftlet_multiply_add(slope, fraction, offset + (31 << DRIFTLET_LOG_BITS)) -
           (int32_t)(zeros << DRIFTLET_LOG_BITS);
}

#endif
