"""What the generator knows at one point of a program: the names in reach, and which threads are there together."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import TypeVar

T = TypeVar("T")

INTEGERS = ("i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64")
FLOATS = ("f32", "f64")
COMMON_TYPES = (*INTEGERS, *FLOATS, "i32", "i32", "u32", "u32", "f32", "bool")


class Level(IntEnum):
    """The threads that agree on a value, or that run a statement together."""

    BLOCK = 0
    WARP = 1
    LANE = 2


@dataclass(frozen=True)
class Place:
    """Something that holds a value. Each `@` in its text stands for any `u32`, so that no index can be wrong."""

    text: str
    type: str
    level: Level = Level.LANE
    writable: bool = True


@dataclass(frozen=True)
class Struct:
    name: str
    members: list[Place]
    # Every member and element, so that setting these leaves only padding unset.
    setup: list[Place]

    def places(self, variable: str) -> list[Place]:
        return [replace(member, text=f"{variable}.{member.text}") for member in self.members]


@dataclass(frozen=True)
class Function:
    """One with no side effects, so that the order of evaluation cannot matter."""

    name: str
    parameters: list[str]


@dataclass(frozen=True)
class Procedure:
    name: str
    struct: Struct
    callers: Level


@dataclass
class Program:
    random: random.Random
    block: tuple[int, int, int]
    blocks: int
    lines: list[str] = field(default_factory=list)
    structs: list[Struct] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    procedures: list[Procedure] = field(default_factory=list)
    names: int = 0

    @property
    def threads(self) -> int:
        return self.block[0] * self.block[1] * self.block[2]


@dataclass
class Scope:
    program: Program
    places: list[Place] = field(default_factory=list)
    # Pointers to four `u32` that are set and that only this thread uses.
    quads: list[str] = field(default_factory=list)
    structs: list[tuple[str, Struct]] = field(default_factory=list)
    level: Level = Level.BLOCK
    # Statements that leave early, each with the threads that must agree to take it.
    exits: list[tuple[str, Level]] = field(default_factory=list)
    # False in a function, which knows neither its thread nor any buffer.
    has_effects: bool = True
    depth: int = 0
    # How often a statement here may run, which bounds the time that a program takes.
    trips: int = 1

    def pick(self, choices: Sequence[T]) -> T:
        return self.program.random.choice(choices)

    def number(self, low: int, high: int) -> int:
        return self.program.random.randint(low, high)

    def chance(self, probability: float) -> bool:
        return self.program.random.random() < probability

    def name(self, stem: str) -> str:
        self.program.names += 1
        return f"{stem}{self.program.names}"

    def say(self, line: str) -> None:
        self.program.lines.append("  " * self.depth + line)

    @contextmanager
    def braces(self, head: str, level: Level = Level.BLOCK, tail: str = "}") -> Iterator["Scope"]:
        self.say(f"{head} {{".strip())
        yield replace(
            self,
            places=[*self.places],
            quads=[*self.quads],
            structs=[*self.structs],
            exits=[*self.exits],
            level=max(self.level, level),
            depth=self.depth + 1,
        )
        self.say(tail)


Rule = Callable[[Scope], None]
