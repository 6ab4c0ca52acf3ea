"""Planted faults. Each takes one line, and lies dormant unless the program's arguments name that line."""

import re
from dataclasses import dataclass

from expressions import value
from scope import Level, Scope

MARK = re.compile(r"// plant: ([a-z-]+)( unless optimized)?$")


@dataclass(frozen=True)
class Fault:
    kind: str
    # `@` is any `u32`. A value goes to `b.totals->sink` so that it is used, whatever becomes of `h`.
    code: str
    # The optimiser may remove what has undefined behaviour that it can see.
    may_vanish: bool = False
    level: Level = Level.LANE


FAULTS = (
    Fault("out-of-bounds", "sink(b, b.words[input_size + @ % 900]);"),
    Fault("out-of-bounds", "sink(b, b.bytes[-1 - (i32)(@ % 900)]);"),
    Fault("out-of-bounds", "b.results[b.threads + gid] = h;"),
    Fault("out-of-bounds", "atomicAdd(b.mail + b.threads, 1u);"),
    Fault("out-of-bounds", "sink(b, table[16 + @ % 4]);", may_vanish=True),
    Fault("out-of-bounds", "__shared__ u32 few[5]; few[5 + tid] = h;", may_vanish=True),
    Fault("out-of-bounds", "u32 few[3] = {}, more[4] = {}; few[3 + @ % 3 + b.zero] = h; sink(b, *few + *more);", True),
    Fault("out-of-bounds", "u32 few[4] = {h}; for (int i = 0; i <= 4; ++i) sink(b, few[i]);", may_vanish=True),
    Fault("misaligned-access", "sink(b, *(const u32*)(b.bytes + @ % 64 * 4 + 1 + b.zero));"),
    Fault("invalid-pointer", "sink(b, b.null[@ % 64]);"),
    Fault("use-after-free", "sink(b, b.freed[@ % 64]);"),
    Fault("host-pointer-on-device", "sink(b, b.on_host[@ % 64]);"),
    Fault("division-by-zero", "if ((h | 1) / b.zero > 7) sink(b, 1);"),
    Fault("uninitialized-value", "if (b.unwritten[@ % 64] + h > 7) sink(b, 1);"),
    Fault("uninitialized-value", "sink(b, b.words[(b.unwritten[tid % 64] ^ @) % 64]);"),
    Fault("uninitialized-value", "u32 sum; for (int i = 0; i < 3; ++i) sum += h; if (sum > 7) sink(b, 1);", True),
    Fault("uninitialized-value", "u32 few[4]; few[h & 3] = 1; if (few[(h + 1) & 3] > 7) sink(b, 1);", True),
    Fault("uninitialized-value", "__shared__ u32 few[8]; if (few[@ % 8] > 7) sink(b, 1);", may_vanish=True),
    Fault("data-race", "b.totals->contended = tid;", level=Level.BLOCK),
    Fault("data-race", "b.totals->contended += h | 1;", level=Level.BLOCK),
    Fault("barrier-divergence", "if (tid & 1) __syncthreads(); else { ++h; __syncthreads(); }", True, Level.BLOCK),
    Fault("warp-mask", "sink(b, __ballot_sync(live & ~1u, h & 1));", level=Level.WARP),
)


def marked(line: str, kind: str, may_vanish: bool = False) -> str:
    return f"{line}  // plant: {kind}{' unless optimized' if may_vanish else ''}"


def plant(scope: Scope) -> None:
    fault = scope.pick([fault for fault in FAULTS if fault.level >= scope.level])
    code = re.sub("@", lambda _: value(scope, "u32"), fault.code)
    scope.say(marked(f"if (PLANTED) {{ {code} }}", fault.kind, fault.may_vanish))
