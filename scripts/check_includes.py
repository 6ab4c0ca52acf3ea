#!/usr/bin/env python3
"""Fails where a file below src/ includes something that its layer may not use. docs/architecture.md has the picture."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may include those on earlier levels of a line that holds it. Folders on one level may not include each other.
ORDERS = [
    "support < arch finding < wire ptx < memory < model < profile < host cpu gpu race < sample checks"
    " < core < api < attach",
    "support < arch finding < wire < source report < cli",
]
CPU_ORDER = "base < isa < texture program < machine ir < lower < ops < compile probes < ."
# These two reach a device only through model/device.h.
DEVICE_BLIND = {"checks", "core", "api"}
DEVICES = {"cpu", "gpu", "sample"}
MAY_USE_NVIDIA = {"api", "gpu"}
NVIDIA_HEADER = re.compile(r"cuda|cublas|nvrtc|driver_types|library_types|vector_types|crt/")
INCLUDE = re.compile(r'^\s*#\s*include\s+(["<])([^">]+)', re.MULTILINE)


def is_below(order: str, lower: str, upper: str) -> bool:
    levels = {name: rank for rank, level in enumerate(order.split("<")) for name in level.split()}
    return lower in levels and upper in levels and levels[lower] < levels[upper]


def subfolder(path: Path) -> str:
    return path.parts[1] if len(path.parts) > 2 else "."


def may_include(source: Path, header: Path) -> bool:
    own, other = source.parts[0], header.parts[0]
    if own == other == "cpu":
        return subfolder(source) == subfolder(header) or is_below(CPU_ORDER, subfolder(header), subfolder(source))
    if source.parts[:2] == ("gpu", "instrument") and other == "gpu":
        return subfolder(header) == "instrument"
    if other in DEVICES and own in DEVICE_BLIND:
        return False
    return own == other or any(is_below(order, other, own) for order in ORDERS)


def problems_in(root: Path, source: Path) -> Iterator[str]:
    for quote, name in INCLUDE.findall((root / source).read_text()):
        if name.endswith(".inc"):  # The build writes these.
            continue
        if quote == '"' and not ((root / name).is_file() and ".." not in name):
            yield f"src/{source}: name {name} by its path below src/"
        elif (root / name).is_file() and not may_include(source, Path(name)):
            yield f"src/{source}: this layer may not include {name}"
        elif quote == "<" and NVIDIA_HEADER.match(name) and source.parts[0] not in MAY_USE_NVIDIA:
            yield f"src/{source}: only api/ and gpu/ may include NVIDIA's {name}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent / "src"
    sources = sorted(path.relative_to(root) for path in root.rglob("*") if path.suffix in {".h", ".cpp"})
    problems = [problem for source in sources for problem in problems_in(root, source)]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
