"""Statements that a whole warp or block runs together. `live` is the mask of the warp's `lanes` threads."""

from expressions import expression, value
from faults import marked
from scope import COMMON_TYPES, Level, Place, Rule, Scope
from statements import declare

SHUFFLED_TYPES = ("i32", "u32", "u64", "f32", "f64")


def shuffle(scope: Scope) -> None:
    type = scope.pick(SHUFFLED_TYPES)
    given = value(scope, type)
    if scope.program.threads % 32 or scope.chance(0.3):
        declare(scope, type, f"__shfl_sync(live, {given}, {value(scope, 'u32')} % lanes)")
    else:
        way, group = scope.pick(("", "_up", "_down", "_xor")), scope.pick((32, 32, 16, 4))
        declare(scope, type, f"__shfl{way}_sync(live, {given}, {scope.number(0, group - 1)}, {group})")


def warp_sum(scope: Scope) -> None:
    """In a partial warp, a lane that is missing gives a value that is discarded."""
    total = declare(scope, "u32", value(scope, "u32"))
    with scope.braces("for (int step = 16; step > 0; step /= 2)") as inner:
        inner.say(f"const u32 other = __shfl_down_sync(live, {total}, step);")
        inner.say(f"if (lane + step < lanes) {total} += other;")


def vote(scope: Scope) -> None:
    if scope.chance(0.25):
        declare(scope, "u32", f"__match_any_sync(live, {value(scope, 'u32')} % 5)")
    elif scope.chance(0.3):
        declare(scope, "u32", f"__reduce_add_sync(live, {value(scope, 'u32')})", Level.WARP)
    else:
        way = scope.pick(("ballot_sync", "any_sync", "all_sync"))
        declare(
            scope, "u32", f"{'' if way == 'ballot_sync' else '!!'}__{way}(live, {value(scope, 'bool')})", Level.WARP
        )


def partial_shuffle(scope: Scope) -> None:
    mask = scope.name("mask")
    scope.say(f"const u32 {mask} = __ballot_sync(live, {expression(scope, 'bool')});")
    with scope.braces(f"if ({mask} >> lane & 1)") as inner:
        inner.say(f"h += __shfl_sync({mask}, {value(inner, 'u32')}, __ffs({mask}) - 1);")


def warp_exchange(scope: Scope) -> None:
    tile, type = scope.name("tile"), scope.pick(COMMON_TYPES)
    scope.say(f"__shared__ {type} {tile}[{scope.program.threads}];")
    scope.say(f"{tile}[tid] = {value(scope, type)}; __syncwarp(live);")
    declare(scope, type, f"{tile}[tid - lane + {value(scope, 'u32')} % lanes]")
    scope.say("__syncwarp(live);")


def block_exchange(scope: Scope) -> None:
    threads, tile = scope.program.threads, scope.name("tile")
    if scope.structs and scope.chance(0.3):
        (source, struct), copy = scope.pick(scope.structs), scope.name("s")
        scope.say(f"__shared__ {struct.name} {tile}[{threads}];")
        scope.say(f"{tile}[tid] = {source}; __syncthreads();")
        scope.say(f"{struct.name} {copy} = {tile}[{threads - 1} - tid];")
        scope.places += struct.places(copy)
    else:
        type = scope.pick(COMMON_TYPES)
        scope.say(f"__shared__ {type} {tile}[{threads}];")
        scope.say(f"{tile}[tid] = {value(scope, type)}; __syncthreads();")
        shifted = f"(tid + {scope.number(1, 40)})"
        declare(scope, type, f"{tile}[{scope.pick((shifted, 'tid / 2', value(scope, 'u32')))} % {threads}]")
    scope.say("__syncthreads();")


def neighbour_read(scope: Scope) -> None:
    """An exchange through shared or global memory, whose first barrier a planted fault leaves out."""
    threads, tile = scope.program.threads, scope.name("tile")
    in_shared = scope.chance(0.6)
    scope.say(f"__shared__ u32 {tile}[{threads}];" if in_shared else f"u32* {tile} = b.mail + bid * {threads};")
    read = f"h += {tile}[(tid + {scope.number(1, threads - 1)}) % {threads}];"
    scope.say(marked(f"{tile}[tid] = {value(scope, 'u32')}; if (!PLANTED) __syncthreads();", "data-race"))
    scope.say(read)
    scope.say("__syncthreads();")


def tree_sum(scope: Scope) -> None:
    threads, tile = scope.program.threads, scope.name("tile")
    scope.say(f"__shared__ u32 {tile}[{threads}];")
    scope.say(f"{tile}[tid] = {value(scope, 'u32')}; __syncthreads();")
    with scope.braces(f"for (u32 step = {1 << (threads - 1).bit_length() - 1}; step > 0; step >>= 1)") as inner:
        inner.say(f"if (tid < step && tid + step < {threads}) {tile}[tid] += {tile}[tid + step];")
        inner.say("__syncthreads();")
    declare(scope, "u32", f"{tile}[0]", Level.BLOCK)
    scope.say("__syncthreads();")


def compaction(scope: Scope) -> None:
    """The order of the kept values differs between devices; their sum does not. The rest stay unset."""
    kept, count = scope.name("kept"), scope.name("count")
    scope.say(f"__shared__ u32 {kept}[{scope.program.threads}], {count};")
    scope.say(f"if (tid == 0) {count} = 0;")
    scope.say("__syncthreads();")
    scope.say(f"if ({expression(scope, 'bool')}) {kept}[atomicAdd(&{count}, 1u)] = {value(scope, 'u32')};")
    scope.say("__syncthreads();")
    scope.say(f"if (tid == 1) for (u32 i = 0; i < {count}; ++i) h += {kept}[i];")
    scope.say("__syncthreads();")


def block_vote(scope: Scope) -> None:
    way = scope.pick(("__syncthreads_count", "!!__syncthreads_and", "!!__syncthreads_or"))
    declare(scope, "i32", f"{way}({value(scope, 'bool')})", Level.BLOCK)


def shared_cell(scope: Scope) -> None:
    """Shared memory that is private to a thread, with no barrier at all."""
    tile, type = scope.name("tile"), scope.pick(COMMON_TYPES)
    scope.say(f"__shared__ {type} {tile}[{scope.program.threads}];")
    scope.say(f"{tile}[tid] = {value(scope, type)};")
    scope.places.append(Place(f"{tile}[tid]", type))


RULES: dict[Level, list[Rule]] = {
    Level.BLOCK: [block_exchange, block_exchange, neighbour_read, tree_sum, compaction, block_vote],
    Level.WARP: [shuffle, shuffle, warp_sum, vote, vote, partial_shuffle, warp_exchange],
    Level.LANE: [shared_cell],
}
