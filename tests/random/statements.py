"""Statements that one thread can run alone. A function sums up what it computes in its variable `h`."""

from expressions import expression, spell, value
from scope import COMMON_TYPES, INTEGERS, Level, Place, Rule, Scope


def declare(scope: Scope, type: str, initial: str, level: Level = Level.LANE) -> str:
    name = scope.name("v")
    scope.say(f"{type} {name} = {initial};")
    scope.places.append(Place(name, type, max(level, scope.level)))
    return name


def variable(scope: Scope) -> None:
    type, level = scope.pick(COMMON_TYPES), scope.pick([*Level])
    declare(scope, type, expression(scope, type, level, 3), level)


def assignment(scope: Scope) -> None:
    # A value stays uniform only if all who share it assign it together.
    place = scope.pick([p for p in scope.places if p.writable and p.level >= scope.level])
    level = min(place.level, scope.pick((*Level, Level.LANE, Level.LANE)))
    operators = ("=", "+=", "-=", "*=", "^=") if place.type in ("u32", "u64") else ("=",)
    scope.say(f"{spell(scope, place, level)} {scope.pick(operators)} {expression(scope, place.type, level, 3)};")


def observation(scope: Scope) -> None:
    scope.say(f"h = h * 31 + bits({value(scope, scope.pick(COMMON_TYPES))});")


def rotation(scope: Scope) -> None:
    """Values that swap places are the classic trap for copy propagation and for leaving SSA form."""
    plain = [p for p in scope.places if p.writable and p.level == Level.LANE and "@" not in p.text]
    first = scope.pick(plain)
    second, third = (scope.pick([p for p in plain if p.type == first.type]).text for _ in range(2))
    old = declare(scope, first.type, first.text)
    scope.say(f"{first.text} = {second}; {second} = {third}; {third} = {old};")


def array(scope: Scope) -> None:
    name, type, size = scope.name("a"), scope.pick(COMMON_TYPES), scope.number(1, 6)
    if scope.chance(0.5):
        given = ", ".join(expression(scope, type, depth=1) for _ in range(scope.number(0, size)))
        scope.say(f"{type} {name}[{size}] = {{{given}}};")
    else:
        scope.say(f"{type} {name}[{size + scope.number(0, 2)}];")
        with scope.braces(f"for (int i = 0; i < {size}; ++i)") as inner:
            inner.places.append(Place("i", "i32", writable=False))
            inner.say(f"{name}[i] = {expression(inner, type)};")
    # An array with only constant indices can live in registers.
    indices = [f"@ % {size}"] if scope.chance(0.6) else []
    scope.places += [Place(f"{name}[{index}]", type) for index in (*indices, 0, size - 1)]


def quad(scope: Scope) -> None:
    name = scope.name("q")
    if len(scope.quads) > 1 and scope.chance(0.6):
        scope.say(f"u32* {name} = {value(scope, 'bool')} ? {scope.pick(scope.quads)} : {scope.pick(scope.quads)};")
    else:
        scope.say(f"alignas(16) u32 {name}[4] = {{{value(scope, 'u32')}, h, {value(scope, 'u32')}}};")
    add_quad(scope, name)


def add_quad(scope: Scope, name: str) -> None:
    scope.quads.append(name)
    scope.places += [Place(f"{name}[@ & 3]", "u32"), Place(f"((u8*){name})[@ & 15]", "u8")]


def bulk_copy(scope: Scope) -> None:
    if not scope.quads:
        return quad(scope)
    name = scope.name("w")
    scope.say(f"alignas(16) u32 {name}[4];")
    size = scope.pick((4, 7, 12, 16))
    if size < 16:
        scope.say(f"memset({name}, {value(scope, 'u8')}, 16);")
    scope.say(f"memcpy({name}, {scope.pick(scope.quads)}, {size});")
    add_quad(scope, name)


def pointer(scope: Scope) -> None:
    plain = [p for p in scope.places if p.writable and p.level == Level.LANE and "bit" not in p.text]
    first, name = scope.pick(plain), scope.name("p")
    second = scope.pick([p for p in plain if p.type == first.type])
    one, other = (spell(scope, place, Level.LANE) for place in (first, second))
    target = f"&{one}" if scope.chance(0.4) else f"{value(scope, 'bool')} ? &{one} : &{other}"
    scope.say(f"{first.type}* {name} = {target};")
    scope.places.append(Place(f"(*{name})", first.type))


def structure(scope: Scope) -> None:
    name = scope.name("s")
    if scope.structs and scope.chance(0.5):
        source, struct = scope.pick(scope.structs)
        other = scope.pick([variable for variable, its in scope.structs if its is struct])
        scope.say(f"{struct.name} {name} = {value(scope, 'bool')} ? {source} : {other};")
    else:
        struct = scope.pick(scope.program.structs)
        scope.say(f"{struct.name} {name};")
        scope.say(" ".join(f"{name}.{m.text} = {expression(scope, m.type, depth=1)};" for m in struct.setup))
    scope.structs.append((name, struct))
    scope.places += struct.places(name)


def union(scope: Scope) -> None:
    name = scope.name("both")
    scope.say(f"union {{ u64 whole; u32 halves[2]; i16 quarters[4]; }} {name};")
    scope.say(f"{name}.halves[1] = {value(scope, 'u32')}; {name}.halves[0] = h;")
    # A pointer to a member would let the optimiser assume that the others do not change.
    index = scope.number(0, 3)
    scope.places += [
        Place(f"{name}.whole", "u64", writable=False),
        Place(f"{name}.quarters[{index}]", "i16", writable=False),
    ]
    scope.say(f"{name}.quarters[{scope.number(0, 3)}] = {expression(scope, 'i16')};")


def partly_set(scope: Scope) -> None:
    """A variable that only some threads set and only those use: moving or discarding it is no fault."""
    type, name, flag = scope.pick(COMMON_TYPES), scope.name("m"), scope.name("has")
    scope.say(f"const bool {flag} = {value(scope, 'bool')};")
    scope.say(f"{type} {name};")
    scope.say(f"if ({flag}) {name} = {value(scope, type)};")
    scope.places.append(Place(f"({flag} ? {name} : ({type})h)", type, writable=False))


def vector(scope: Scope) -> None:
    name = scope.name("x")
    scope.say(f"const uint4 {name} = b.vectors[{scope.pick(('gid', 'tid', 'bid', value(scope, 'u32') + ' % 64'))}];")
    scope.places += [Place(f"{name}.{part}", "u32", writable=False) for part in "xyzw"]


def atomic(scope: Scope) -> None:
    """Each row of counters gets one commutative operation, so that the order of the threads cannot matter."""
    row, operation = scope.pick([*enumerate(("Add", "Max", "Min", "Or", "And", "Xor"))])
    index, operand = f"{value(scope, 'u32')} % {scope.pick((1, 3, 16))}", value(scope, "u32")
    seen = scope.name("seen")
    scope.say(
        scope.pick(
            (
                *[f"atomic{operation}(&b.totals->rows[{row}][{index}], {operand});"] * 4,
                f"atomicAdd(&b.totals->wide, (u64){value(scope, scope.pick(INTEGERS))});",
                f"atomicAdd(&b.totals->real, (f64)(i8){operand});",
                f"for (u32 {seen} = 0, old; (old = atomicCAS(&b.totals->product, {seen}, {seen} * ({operand} | 1)))"
                f" != {seen};) {seen} = old;",
            )
        )
    )


def call(scope: Scope) -> None:
    usable = [p for p in scope.program.procedures if p.callers >= scope.level]
    pairs = [(p, name) for p in usable for name, struct in scope.structs if struct is p.struct]
    if not pairs or scope.trips > 8:
        return structure(scope)
    procedure, argument = scope.pick(pairs)
    uniform = expression(scope, "u32", Level.BLOCK)
    result = scope.name("s")
    scope.say(
        f"{procedure.struct.name} {result} = {procedure.name}(b, h, {scope.pick(scope.quads)}, {argument}, {uniform});"
    )
    scope.structs.append((result, procedure.struct))
    scope.places += procedure.struct.places(result)


def early_exit(scope: Scope) -> None:
    if not (exits := [(text, level) for text, level in scope.exits if level >= scope.level]):
        return observation(scope)
    text, level = scope.pick(exits)
    scope.say(f"if ({expression(scope, 'bool', level)} && {expression(scope, 'bool', level, 1)}) {text}")


PURE: list[Rule] = [
    *[variable, assignment, assignment, observation, early_exit] * 3,
    *(rotation, array, array, quad, bulk_copy, pointer, structure, union, partly_set),
]
WITH_EFFECTS: list[Rule] = [vector, atomic, atomic, call, call, call]
