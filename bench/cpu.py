#!/usr/bin/env python3
"""Measures the figures of docs/performance.md for the CPU machine."""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from measuring import HERE, REPEATS, Timing, Timings, output_of, print_table, timed

UNMEASURED = Timing(math.nan, math.nan, math.nan)


def seconds_for(*command: str) -> float:
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def peak_megabytes(*command: str) -> float:
    """Of the largest process that the command starts."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    if status != 0:
        sys.exit(f"{command} failed")
    return usage.ru_maxrss * 1024 / 1e6


class Bench:
    def __init__(self, warpgrind: str, folder: Path, plot: str | None) -> None:
        self.warpgrind = warpgrind
        self.folder = folder
        self.plot = plot

    def native(self, source: str, *flags: str) -> str:
        program = self.folder / "".join((source, *flags, ".out"))
        if not program.exists():
            output_of("nvcc", "-O2", "-arch=sm_80", *flags, str(HERE / source), "-o", str(program))
        return str(program)

    def checked(self, source: str, *options: str) -> tuple[str, ...]:
        return (self.warpgrind, "run", "--quiet", *options, str(HERE / source))

    def against_serial(self, source: str, *, peers: bool, floor: Timings | None = None) -> dict[str, list[float]]:
        serial = timed(self.native(source), "serial", "1", REPEATS)
        ours = timed(*self.checked(source), "--", "device", "1", REPEATS)
        columns = {"warpgrind": ours, "first run": {name: t._replace(best=t.first) for name, t in ours.items()}}
        if peers:
            tsan = self.native(source, "-Xcompiler", "-fsanitize=thread")
            columns["TSan"] = timed("setarch", "-R", tsan, "serial", "1", REPEATS)
            columns["Valgrind"] = timed("valgrind", "-q", self.native(source), "serial", "1", REPEATS)
        if floor:
            columns["PoCL"] = floor
        rows = {}
        for name, twin in serial.items():
            if not math.isclose(ours[name].checksum, twin.checksum, rel_tol=1e-4):
                sys.exit(f"{name}: wrong result")
            rows[name] = [twin.best * 1e3, *(c.get(name, UNMEASURED).best / twin.best for c in columns.values())]
        print_table("times serial", ["serial ms", *columns], rows, means_from=1)
        return rows

    def workloads(self) -> None:
        rows = self.against_serial("workloads.cu", peers=True)
        if self.plot:
            data = self.folder / "ratios"
            data.write_text("".join(f"{name} {' '.join(map(str, row))}\n" for name, row in rows.items()))
            output_of("gnuplot", "-c", str(HERE / "ratios.gnuplot"), str(data), self.plot)

    def course(self) -> None:
        self.against_serial("course.cu", peers=True, floor=timed(self.native("floor.cpp", "-lOpenCL")))

    def applications(self) -> None:
        self.against_serial("applications.cu", peers=False)

    def irregular(self) -> None:
        self.against_serial("irregular.cu", peers=False)

    def library(self) -> None:
        self.against_serial("library.cu", peers=False)

    def workers(self) -> None:
        counts = [2**power for power in range(len(os.sched_getaffinity(0)).bit_length())]
        runs: list[Timings] = [{} for _ in counts]
        for source in ("workloads.cu", "course.cu"):
            for run, n in zip(runs, counts, strict=True):
                run |= timed(*self.checked(source, f"--jobs={n}"), "--", "device", "4", REPEATS)
        rows = {name: [one.best * 1e3, *(one.best / r[name].best for r in runs[1:])] for name, one in runs[0].items()}
        print_table("speed-up", ["1 worker ms", *(f"{n} workers" for n in counts[1:])], rows, means_from=1)

    def scale(self) -> None:
        command = (*self.checked("workloads.cu"), "--", "device")
        small, large = (timed(*command, scale, REPEATS) for scale in ("1", "10"))
        rows = {}
        for name in small:
            # On a device, the program holds each array twice.
            data = 2 * peak_megabytes(self.native("workloads.cu"), "serial", "10", "1", name)
            rows[name] = [large[name].best / small[name].best, data, peak_megabytes(*command, "10", "1", name)]
        print_table("scale 10", ["times 1", "data MB", "peak MB"], rows)

    def growth(self) -> None:
        command = self.checked("growth.cu")
        counts = ("1000", "10000", "100000")
        rows = {
            name: [float(output_of(*command, "--", name, count)) for count in counts]
            for name in output_of(*command).split()
        }
        print_table("seconds", list(counts), rows)
        peak_megabytes(*self.checked("diagonal.cu"))
        print(f"the diagonal of 1 GiB: {peak_megabytes(*self.checked('diagonal.cu')):.0f} MB")

    def overheads(self) -> None:
        def figures(*flags: str) -> dict[str, float]:
            start = time.time()
            lines = output_of(*self.checked("overheads.cu"), *flags).splitlines()
            return {name: float(value) - (start if name == "main" else 0) for name, value in map(str.split, lines)}

        source = str(HERE / "overheads.cu")
        ballast = "-DBALLAST=1000"
        compiles = range(3)
        nvcc = min(seconds_for("nvcc", "-arch=sm_80", source, "-o", str(self.folder / "plain")) for _ in compiles)
        uncached = min(figures(f"-DUNCACHED={n}")["main"] for n in compiles)
        cached = figures("-DUNCACHED=0")
        ptx = output_of("nvcc", "-ptx", "-G", "-arch=sm_80", ballast, source, "-o", "/dev/stdout")
        figures(ballast)
        large = figures(ballast)
        print(f"\nplain nvcc {nvcc:.2f} s; until main {uncached:.2f} s, or {cached['main']:.2f} s from the cache")
        print(f"an empty launch {cached['launch'] * 1e6:.1f} µs")
        print(f"with {len(ptx) / 1e6:.1f} MB of PTX: until main {large['main']:.2f} s from the cache,", end=" ")
        print(f"first launch {large['first-launch']:.2f} s")


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part
    for part in (
        *(Bench.workloads, Bench.course, Bench.applications, Bench.irregular, Bench.library),
        *(Bench.workers, Bench.scale, Bench.growth, Bench.overheads),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--warpgrind", default=str(HERE.parent / "build/bin/warpgrind"))
    parser.add_argument("--plot", metavar="SVG", help="also draw the workloads' table, with gnuplot")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WARPGRIND_CACHE"] = str(Path(folder, "cache"))
        for part in arguments.parts or PARTS:
            PARTS[part](Bench(arguments.warpgrind, Path(folder), arguments.plot))


if __name__ == "__main__":
    main()
