#!/usr/bin/env python3
"""Checks, or with --write rewrites, the generated half of docs/support.md."""

import argparse
import difflib
import itertools
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
PAGE = ROOT / "docs/support.md"
MARK = "<!-- The rest is written by `tests/runtime/support_page.py --write`. -->\n"
# The first topic with one of its words in a function's name takes that function.
TOPICS = {
    "Graphs and capture": ("Graph", "Capture", "Capturing", "UserObject"),
    "Arrays, textures and surfaces": ("Array", "Texture", "Surface", "Channel"),
    "Copies and memsets": ("Memcpy", "Memset"),
    "Memory": ("Malloc", "Free", "cudaHost", "cudaMem", "MemPool", "Pointer", "Symbol"),
    "Streams and events": ("cudaStream", "Event", "HostFunc"),
    "Kernels": ("Launch", "Func", "Occupancy", "Kernel"),
    "Devices, errors and versions": ("",),
}


def output_of(*command: str | Path) -> list[str]:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def listed(names: Iterable[str]) -> str:
    return textwrap.fill(", ".join(f"`{name}`" for name in sorted(set(names))), 120) + "\n"


def functions(build: Path) -> list[str]:
    """A function that is only refused is a weak symbol."""
    rows = map(str.split, output_of("nm", "-D", "--defined-only", build / "lib/warpgrind/libwarpgrind_cudart.so"))
    names = [name for _, kind, name in rows if kind == "T" and not name.endswith(("_ptsz", "_ptds"))]
    names = [name.removesuffix("_v2") for name in names]
    topics = {n: next(t for t, words in TOPICS.items() if any(w in n for w in words)) for n in names}
    parts = ["## Runtime functions\n"]
    for topic in reversed(TOPICS):
        parts += [f"### {topic}\n", listed(n for n in names if n.startswith("cuda") and topics[n] == topic)]
    routines = (n.removeprefix("warpgrind_") for n in names if n.startswith("warpgrind_cublas"))
    drivers = (re.sub(r"^warpgrind_|_v\d$", "", n) for n in names if re.match("warpgrind_cu[A-Z]", n))
    return [*parts, "## Driver functions\n", listed(drivers), "## cuBLAS functions\n", listed(routines)]


def instructions(build: Path) -> list[str]:
    rows = [line.split("\t") for line in output_of(build / "test/list_instructions")]
    parts = ["## PTX instructions\n"]
    for family, forms in itertools.groupby(rows, key=lambda row: row[0]):
        if not family:
            parts += ["### Memory, control, synchronisation and matrices\n", listed(row[1] for row in forms)]
            continue
        opcodes = (re.split(r"[.({ ]", syntax)[0] for _, syntax in forms)
        parts += [f"### {family[0].upper()}{family[1:]}\n", listed(opcodes)]
    return parts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--write", action="store_true")
    args = parser.parse_args()
    old = PAGE.read_text()
    new = "\n".join([old[: old.index(MARK)] + MARK, *functions(args.build), *instructions(args.build)])
    if args.write:
        PAGE.write_text(new)
    elif new != old:
        sys.stdout.writelines(difflib.unified_diff(old.splitlines(True), new.splitlines(True), PAGE.name, "the code"))
        print("to bring the page up to date: tests/runtime/support_page.py --write")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
