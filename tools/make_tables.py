"""Prints firmware/src/driftlet_tables.c."""

import cmath
import math


def twiddle(group: int, power: int) -> list[int]:
    mirrored = int(f"{group:08b}"[::-1], 2) / 256
    value = cmath.exp(-0.5j * math.pi * mirrored * power)
    return [max(-32767, min(32767, round(part * 32768))) for part in (value.real, value.imag)]


def rows(values: list[int]) -> str:
    lines = (", ".join(f"{value:6}" for value in values[at : at + 12]) for at in range(0, len(values), 12))
    return "".join(f"    {line},\n" for line in lines)


def source() -> str:
    first = [part for group in range(192) for part in twiddle(group, 1)]
    higher = [part for group in range(128) for power in (2, 3) for part in twiddle(group, power)]
    powers = [round(32768 * 2 ** (i / 8)) for i in range(8)]
    return (
        '/* Written by tools/make_tables.py. */\n#include "driftlet_tables.h"\n\n/* clang-format off */\n'
        f"const driftlet_twiddles_t driftlet_twiddles = {{0, {{\n{rows(first)}}}, {{\n{rows(higher)}}}}};\n\n"
        f"const uint16_t driftlet_powers[8] = {{\n{rows(powers)}}};\n"
    )


if __name__ == "__main__":
    print(source(), end="")
