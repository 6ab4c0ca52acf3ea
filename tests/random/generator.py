"""Writes random CUDA programs that are correct by construction: a seed always gives the same one."""

import random
from collections.abc import Iterable

from control import fill
from expressions import value
from faults import plant
from scope import COMMON_TYPES, Function, Level, Place, Procedure, Program, Scope, Struct
from statements import add_quad, structure

BLOCKS = ((32, 1, 1), (64, 1, 1), (128, 1, 1), (96, 1, 1), (16, 4, 1), (8, 4, 2), (7, 1, 1), (45, 1, 1), (10, 5, 2))


def read_only(level: Level, type: str, *texts: str) -> list[Place]:
    return [Place(text, type, level, writable=False) for text in texts]


# What harness.h gives every thread. Most accesses are regular, since the machine predicts those.
SURROUNDINGS = [
    *read_only(Level.BLOCK, "u32", "bid", "blockDim.x", "b.pass", "b.threads", "table[@ % 16]"),
    *read_only(Level.BLOCK, "u32", "b.words[@ % input_size]"),
    *read_only(Level.BLOCK, "i8", "b.bytes[@ % input_size]"),
    *read_only(Level.BLOCK, "f32", "b.reals[@ % input_size]"),
    *read_only(Level.WARP, "u32", "(tid / 32)", "lanes"),
    *read_only(Level.LANE, "u32", "tid", "gid", "lane", "threadIdx.x", "threadIdx.y", "b.words[gid]"),
    *read_only(Level.LANE, "u32", "b.words[gid * 3 + b.pass]", "b.words[b.threads - gid]"),
    *read_only(Level.LANE, "i32", "((i32)tid - 20)"),
    *read_only(Level.LANE, "f32", "b.reals[gid + 1]", "b.reals[threadIdx.y * 40 + threadIdx.x]"),
    *read_only(Level.LANE, "i8", "b.bytes[gid]"),
    Place("b.columns[@ % 4 * b.threads + gid]", "u32"),
    Place("b.columns[gid]", "u32"),
]
HASH = Place("h", "u32", writable=False)


def write_struct(scope: Scope) -> None:
    name = scope.name("Record")
    members: list[Place] = []
    setup: list[Place] = []
    with scope.braces(f"struct {name}", tail="};") as inner:
        for _ in range(scope.number(2, 4)):
            type, member = scope.pick(COMMON_TYPES), scope.name("m")
            if scope.chance(0.25):
                inner.say(f"{type} {member}[3];")
                members.append(Place(f"{member}[@ % 3]", type))
                setup += [Place(f"{member}[{index}]", type) for index in range(3)]
                continue
            if scope.chance(0.15):
                type, member = "i32", scope.name("bit")
                inner.say(f"i32 {member} : {scope.number(2, 17)};")
            else:
                inner.say(f"{type} {member};")
            members.append(Place(member, type))
            setup.append(members[-1])
    scope.program.structs.append(Struct(name, members, setup))


def qualifiers(scope: Scope) -> str:
    return scope.pick(("__device__", "__device__ __noinline__", "__device__ __forceinline__"))


def write_function(scope: Scope) -> None:
    name, types = scope.name("function"), [scope.pick(COMMON_TYPES) for _ in range(scope.number(1, 3))]
    parameters = [Place(scope.name("n"), type) for type in types]
    listed = ", ".join(f"{parameter.type} {parameter.text}" for parameter in parameters)
    recurses = scope.chance(0.2)
    head = (
        f"__device__ u32 {name}({listed}, u32 depth = 3)" if recurses else f"{qualifiers(scope)} u32 {name}({listed})"
    )
    with scope.braces(head, Level.LANE) as inner:
        inner.has_effects = False
        inner.depth += 1
        inner.places += [*parameters, HASH, *read_only(Level.BLOCK, "u32", "table[@ % 16]")]
        inner.exits.append(("return h;", Level.LANE))
        inner.say(f"u32 h = {scope.number(0, 99)};")
        fill(inner)
        if recurses:
            arguments = ", ".join(value(inner, type) for type in types)
            inner.say(f"if (depth > h % 3) h ^= {name}({arguments}, depth - 1);")
        inner.say(f"return h + bits({parameters[0].text});")
    scope.program.functions.append(Function(name, types))


def write_dispatcher(scope: Scope) -> None:
    """Reaches one of two functions through a pointer or a virtual call."""
    name = scope.name("either")
    one, other = (scope.pick(scope.program.functions) for _ in range(2))
    first, second = (f"return {f.name}({', '.join(f'({type})n' for type in f.parameters)});" for f in (one, other))
    if scope.chance(0.5):
        scope.say(f"__device__ u32 {name}_a(i16 n) {{ {first} }}")
        scope.say(f"__device__ u32 {name}_b(i16 n) {{ {second} }}")
        scope.say(f"__device__ u32 {name}(bool c, i16 n) {{ return (c ? {name}_a : {name}_b)(n); }}")
    else:
        scope.say(f"struct {name}_a {{ __device__ virtual u32 get(i16 n) {{ {first} }} }};")
        scope.say(f"struct {name}_b : {name}_a {{ __device__ u32 get(i16 n) override {{ {second} }} }};")
        # Inlining this, nvcc 13.0 may put `a` in the stack slot of an array that is still in use.
        body = f"{name}_a a; {name}_b b; return (c ? &a : &b)->get(n);"
        scope.say(f"__device__ __noinline__ u32 {name}(bool c, i16 n) {{ {body} }}")
    scope.program.functions.append(Function(name, ["bool", "i16"]))


def write_procedure(scope: Scope) -> None:
    name, struct, callers = scope.name("procedure"), scope.pick(scope.program.structs), scope.pick([*Level])
    parameters = f"const Buffers& b, u32& h, u32* cells, {struct.name} given, u32 uniform"
    with scope.braces(f"{qualifiers(scope)} {struct.name} {name}({parameters})", callers) as inner:
        inner.say("THREAD_NAMES;")
        inner.depth += 1
        inner.trips = 4
        inner.places += [*SURROUNDINGS, HASH, *struct.places("given"), Place("uniform", "u32", callers)]
        inner.structs.append(("given", struct))
        inner.exits.append(("return given;", callers))
        add_quad(inner, "cells")
        fill(inner, 3)
        inner.say("return given;")
    scope.program.procedures.append(Procedure(name, struct, callers))


def write_kernel(scope: Scope, seed: int) -> None:
    with scope.braces(f"__global__ void kernel_{seed}(const Buffers b)") as inner:
        inner.say("THREAD_NAMES;")
        inner.say("u32 h = gid;")
        inner.say("u32* row = b.rows + gid * 4;")
        inner.say(f"__shared__ u32 pool[{scope.program.threads * 4}];")
        inner.say("u32* slots = pool + tid * 4;")
        inner.say("for (int i = 0; i < 4; ++i) slots[i] = gid + i;")
        inner.places += [*SURROUNDINGS, HASH]
        add_quad(inner, "row")
        add_quad(inner, "slots")
        structure(inner)
        fill(inner, 4)
        plant(inner)
        fill(inner, 4)
        # Only after the last barrier and shuffle may a thread end on its own.
        with inner.braces("", Level.LANE) as tail:
            tail.exits.append(("{ b.results[gid] += h; return; }", Level.LANE))
            fill(tail)
        inner.say("b.results[gid] += h;")


def program_text(seed: int) -> str:
    chooser = random.Random(seed)
    program = Program(chooser, chooser.choice(BLOCKS), chooser.randint(1, 4))
    scope = Scope(program)
    scope.say(f"namespace program_{seed} {{")
    for write, least, most in (
        (write_struct, 1, 2),
        (write_function, 1, 2),
        (write_dispatcher, 0, 1),
        (write_procedure, 0, 2),
    ):
        for _ in range(scope.number(least, most)):
            write(scope)
    write_kernel(scope, seed)
    scope.say(f"const Entry entry({seed}, kernel_{seed}, {program.blocks}, dim3{program.block});")
    return "\n".join((*program.lines, "}", ""))


def unit_text(seeds: Iterable[int]) -> str:
    """Many programs in one source file, since starting nvcc costs more than compiling one."""
    return '#include "harness.h"\n' + "".join(map(program_text, seeds))
