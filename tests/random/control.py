"""Branches and loops, and the choice of the statements that fill them."""

import collectives
import statements
from expressions import expression, spell
from faults import plant
from scope import Level, Place, Rule, Scope

MAX_DEPTH = 4
MAX_TRIPS = 40


def any_level(scope: Scope) -> Level:
    return max(scope.level, scope.pick([*Level]))


def branch(scope: Scope) -> None:
    level = any_level(scope)
    with scope.braces(f"if ({expression(scope, 'bool', level)})", level) as inner:
        fill(inner)
    if scope.chance(0.5):
        with scope.braces(
            f"else if ({expression(scope, 'bool', level)})" if scope.chance(0.3) else "else", level
        ) as inner:
            fill(inner)


def switch(scope: Scope) -> None:
    level = any_level(scope)
    with scope.braces(f"switch ({expression(scope, 'u32', level)} % 7)", level) as cases:
        for label in (*(f"case {n}" for n in range(6) if scope.chance(0.5)), "default"):
            with cases.braces(f"{label}:", tail=scope.pick(("} break;", "} break;", "}"))) as inner:
                fill(inner, 1)


def loop(scope: Scope) -> None:
    level, counter, most = any_level(scope), scope.name("k"), scope.number(2, 6)
    if scope.trips * most > MAX_TRIPS:
        return branch(scope)
    bound = scope.pick((str(most), f"(i32)({expression(scope, 'u32', level, 1)} % {most + 1})"))
    start = "(i32)(tid % 4)" if level == Level.LANE and scope.has_effects and scope.chance(0.3) else "0"
    head, tail = scope.pick(
        (
            (f"for (i32 {counter} = {start}; {counter} < {bound}; ++{counter})", "}"),
            (f"for (i32 {counter} = {bound}; {counter} > {start}; {counter} -= {scope.number(1, 2)})", "}"),
            (f"i32 {counter} = {start}; while ({counter}++ < {most} && {expression(scope, 'bool', level)})", "}"),
            (f"i32 {counter} = {start}; do", f"}} while (++{counter} < {bound});"),
        )
    )
    with scope.braces(head, level, tail) as inner:
        inner.trips *= most
        inner.places.append(Place(counter, "i32", level, writable=False))
        inner.exits = [(text, level) for text, level in inner.exits if text not in ("break;", "continue;")]
        inner.exits += [("break;", level), ("continue;", level)]
        fill(inner)


def jump(scope: Scope) -> None:
    level, label = any_level(scope), scope.name("done")
    with scope.braces("", level, f"}} {label}:;") as inner:
        inner.exits.append((f"goto {label};", level))
        fill(inner, 3)


def rules_for(scope: Scope) -> list[Rule]:
    rules = [*statements.PURE]
    if scope.depth < MAX_DEPTH:
        rules += [branch, branch, branch, loop, loop, loop, loop, switch, jump]
    if scope.has_effects:
        rules += [*statements.WITH_EFFECTS, plant]
        rules += [rule for level, some in collectives.RULES.items() if level >= scope.level for rule in some]
    return rules


def fill(scope: Scope, least: int = 2) -> None:
    """Writes the statements of a block, and then makes most of what they declared count."""
    known = len(scope.places)
    for _ in range(scope.number(least, least + 2)):
        scope.pick(rules_for(scope))(scope)
    for place in scope.places[known:]:
        if scope.chance(0.7):
            scope.say(f"h = h * 31 + bits({spell(scope, place, Level.LANE, 0)});")
