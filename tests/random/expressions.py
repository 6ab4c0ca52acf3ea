"""Expressions with no side effects, no undefined behaviour, and the same value on the host as on the device."""

import re

from scope import COMMON_TYPES, FLOATS, INTEGERS, Level, Place, Scope

# `A` and `B` are operands of the result's type `T`, whose unsigned twin of at least 32 bits is `U` and which has `W`
# bits. `K` is a small constant, `C` a condition, `X` a `u32`, `Y` a value of any integer type and `F` of any other.
INTEGER_FORMS = (
    *("(U)A + (U)B", "(U)A + K", "(U)A - (U)B", "(U)A * (U)B", "(U)A * K + (U)B", "0 - (U)A") * 2,
    *("A & B", "A | B", "A ^ B", "~A", "A & K", "A | K", "Y", "Y"),
    *("(U)A << (X % W)", "A >> (X % W)", "(U)A << (K % W)", "A >> (K % W)", "(U)A << 5 | (U)B >> (W - 5)"),
    *("A / K", "A % K", "A / ((i16)Y * 4 + 2)", "A % ((i16)Y * 4 + 2)", "(i16)Y * (i8)Y - (u8)Y"),
    *("C ? A : B", "C", "least(A, B)", "most(A, B)", "(i32)fmin(fmax((f64)F, -1e9), 1e9)", "bits(F)"),
    *("__popc(X)", "__clz(X)", "__ffs(X)", "__brev(X)", "__umulhi(X, X)", "__funnelshift_l(X, X, X)"),
    *("(u64)X * X >> K % 64", "(i64)(i32)X * K", "(u64)X << 32 | X"),
)
# Nothing here shows the sign of a zero or the bits of a NaN, where the host and the device may differ.
FLOAT_FORMS = (
    *("A + B", "A - B", "A * B", "A / (fabs(B) + 1)", "A / K", "-A", "fabs(A)", "sqrt(fabs(A))", "fma(A, B, A)"),
    *(
        "fmin(A, B)",
        "fmax(A, B)",
        "round_down(A)",
        "round_up(A)",
        "trunc(A)",
        "rint(A)",
        "C ? A : B",
        "Y",
        "(i8)Y",
        "F",
    ),
)
BOOL_FORMS = ("A && B", "A || B", "!A", "A != B", "A & B", "(X & K) != 0", "X % K == 0", "X % 64 < K")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
OPERAND = re.compile(r"\b[ABCFKUWXY]\b")


def width(type: str) -> int:
    return int(type[1:])


def constant(scope: Scope, type: str) -> str:
    if type == "bool":
        return scope.pick(("true", "false"))
    if type in FLOATS:
        return f"({type}){scope.pick((0.0, 1.0, -1.0, 0.5, 1e-39, 3e30, scope.number(-999, 999) / 7))!r}"
    top = 1 << width(type)
    edges = (0, 1, 2, top - 1, top - scope.number(2, 40), top // 2, top // 2 - scope.number(1, 40))
    return f"({type}){scope.pick((*edges, scope.number(0, 64), scope.number(0, 64), scope.number(0, top - 1))):#x}"


def spell(scope: Scope, place: Place, level: Level, depth: int = 1) -> str:
    return re.sub("@", lambda _: expression(scope, "u32", level, depth), place.text)


def leaf(scope: Scope, type: str, level: Level, depth: int) -> str:
    # No float is cast to an integer here, since it may not fit.
    places = [p for p in scope.places if p.level <= level and (type in FLOATS or p.type not in FLOATS)]
    places = [p for p in places if depth >= 0 or "@" not in p.text]
    if not places or scope.chance(0.15):
        return constant(scope, type)
    place = scope.pick(scope.pick((places, places[-8:], [p for p in places if p.type == type] or places)))
    text = spell(scope, place, level, min(depth, 1) - 1)
    return text if place.type == type else f"({type}){text}"


def expression(scope: Scope, type: str, level: Level = Level.LANE, depth: int = 2) -> str:
    """One of exactly this type, on which all threads of `level` agree. It binds at least as tightly as a cast."""
    if depth <= 0 or (type != "bool" and scope.chance(0.15)):
        return leaf(scope, type, level, depth)

    def operand(type: str) -> str:
        return expression(scope, type, level, depth - 1)

    def fill(match: re.Match[str]) -> str:
        match match[0]:
            case "K":
                return str(scope.pick((2, 3, 4, 5, 7, 8, 16, 31, 32, 33, 100, 255)))
            case "U":
                return "u64" if width(type) == 64 else "u32"
            case "W":
                return str(width(type))
            case letter:
                others = {"C": "bool", "X": "u32", "Y": scope.pick(INTEGERS), "F": scope.pick(FLOATS)}
                return operand(others.get(letter, type))

    if scope.program.functions and scope.trips <= (8 if scope.has_effects else 1) and scope.chance(0.04):
        function = scope.pick(scope.program.functions)
        return f"({type})(i16){function.name}({', '.join(map(operand, function.parameters))})"
    if type == "bool" and scope.chance(0.55):
        compared = scope.pick(COMMON_TYPES)
        return f"({operand(compared)} {scope.pick(COMPARISONS)} {operand(compared)})"
    forms = BOOL_FORMS if type == "bool" else FLOAT_FORMS if type in FLOATS else INTEGER_FORMS
    return f"({type})({OPERAND.sub(fill, scope.pick(forms))})"


def value(scope: Scope, type: str) -> str:
    """Any expression. Many are uniform, since the machine treats those specially."""
    return expression(scope, type, scope.pick((*Level, Level.LANE, Level.LANE)), scope.number(1, 3))
