#!/usr/bin/env python3
"""Measures the figures of docs/performance.md that need a GPU."""

import argparse
import math
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from measuring import HERE, REPEATS, output_of, print_table, timed

NVCC = ("nvcc", "-O3", "-arch=native", "-lineinfo")
TOOLS = ("memcheck", "racecheck", "synccheck", "initcheck")
SOURCES = [HERE / "workloads.cu", HERE / "course.cu", HERE / "library.cu"]
# Each makes 1 GiB of data.
EXAMPLES = {
    "2d-round-trip": ["16384", "16384"],
    "array-sum": ["134217728"],
    "many-buffers": ["14913081"],
    "row-replace": ["16384", "16384"],
    "upper-case": ["1073741824"],
}


class Programs(NamedTuple):
    """One source, built both ways."""

    name: str
    native: str
    checked: str


def build_both(warpgrind: str, sources: list[Path], folder: Path) -> list[Programs]:
    programs, builds = [], []
    for source in sources:
        native, checked = str(folder / f"{source.stem}-native"), str(folder / f"{source.stem}-checked")
        programs.append(Programs(source.name, native, checked))
        builds.append((*NVCC, str(source), "-o", native))
        builds.append((warpgrind, "nvcc", "--device=gpu", "-O3", str(source), "-o", checked))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda build: output_of(*build), builds))
    return programs


def kernels(warpgrind: str, programs: Programs, scale: str) -> None:
    title, native, checked = programs
    arguments = ("device", scale, REPEATS)
    plain = timed(native, *arguments)
    ours = timed(warpgrind, "run", "--device=gpu", "--quiet", checked, *arguments)
    memcheck = timed("compute-sanitizer", f"--log-file={os.devnull}", "--error-exitcode=1", native, *arguments)
    rows = {}
    for name, timing in plain.items():
        if not math.isclose(ours[name].checksum, timing.checksum, rel_tol=1e-6):
            sys.exit(f"{name} gives {ours[name].checksum} under warpgrind, and {timing.checksum} natively")
        ratios = [other[name].best / timing.best for other in (ours, memcheck)]
        rows[name] = [1e3 * timing.best, 1e3 * ours[name].first, *ratios]
    print_table(title, ["native ms", "first ms", "warpgrind", "memcheck"], rows, means_from=2)


def whole_runs(warpgrind: str, programs: list[Programs], scale: str) -> None:
    """Each workload as a process of its own, from start to end."""
    ours = (warpgrind, "run", "--device=gpu", "--quiet")

    def seconds(*command: str, tries: int = 2) -> float:
        times = []
        for _ in range(tries):
            start = time.perf_counter()
            output_of(*command)
            times.append(time.perf_counter() - start)
        return min(times)

    rows = {}
    for _, native, checked in programs:
        for name in timed(native, "device", "1", "1"):
            arguments = ("device", scale, "2", name)
            plain = seconds(native, *arguments)
            others = [seconds(*ours, *more, checked, *arguments) for more in ([], ["--sample=0"])]
            for tool in TOOLS:
                others.append(seconds("compute-sanitizer", f"--tool={tool}", native, *arguments, tries=1))
            rows[name] = [plain, *(each / plain for each in others)]
    print_table("whole runs", ["native s", "warpgrind", "--sample 0", *TOOLS], rows, means_from=1)


def examples(folder: Path) -> None:
    def build(name: str) -> None:
        output_of(*NVCC, "-DWITH_CUB", str(HERE.parent / "examples" / name / "fast.cu"), "-o", str(folder / name))

    with ThreadPoolExecutor() as pool:
        list(pool.map(build, EXAMPLES))
    for name, sizes in EXAMPLES.items():
        print(f"\n{name}\n{output_of(str(folder / name), *sizes, '--time')}", end="", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["workloads", "examples"], help="default: both")
    parser.add_argument("--warpgrind", default=str(HERE.parent / "build/bin/warpgrind"))
    parser.add_argument("--source", type=Path, nargs="+", default=SOURCES)
    parser.add_argument("--scale", default="16")
    args = parser.parse_args()
    print(output_of("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"), end="")
    with tempfile.TemporaryDirectory() as folder:
        if args.part != "examples":
            programs = build_both(args.warpgrind, args.source, Path(folder))
            for each in programs:
                kernels(args.warpgrind, each, args.scale)
            whole_runs(args.warpgrind, programs, args.scale)
        if args.part != "workloads":
            examples(Path(folder))


if __name__ == "__main__":
    main()
