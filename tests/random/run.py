#!/usr/bin/env python3
"""Runs random CUDA programs through warpgrind, built with `-G` and optimised.

Each must print what its evaluation on the host prints, with no finding. With one of its faults woken, it must give a
finding of that kind on that line, and no other.
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faults import MARK
from generator import unit_text

HERE = Path(__file__).resolve().parent
SOURCE = "programs.cu"
# Float results are exact where neither compiler fuses a product with a sum.
DEVICE_FLAGS = ("-fmad=false", "-w", f"-I{HERE}")
# The sanitizer holds the generator to its promise that the programs have no undefined behaviour.
HOST_FLAGS = ("-ffp-contract=off", "-w", f"-I{HERE}", "-fsanitize=signed-integer-overflow,shift-exponent,bounds")

Finding = dict[str, Any]


@dataclass(frozen=True)
class Planted:
    seed: int
    line: int
    kind: str
    may_vanish: bool

    def explains(self, finding: Finding) -> bool:
        sides = [finding, *finding["related"][:1]] if self.kind == "data-race" else [finding]
        return finding["kind"] == self.kind and self.line in (frame["line"] for s in sides for frame in s["stack"])


class Batch:
    """Some programs in one source file."""

    def __init__(self, seeds: range, folder: Path, warpgrind: Path, counts: Counter[str]) -> None:
        self.seeds = seeds
        self.folder = folder
        self.warpgrind = str(warpgrind)
        self.counts = counts
        self.results: dict[int, str] = {}
        self.planted: dict[int, list[Planted]] = {}

    def call(self, *command: str) -> str:
        return subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, text=True, check=True).stdout

    def evaluate_on_host(self) -> None:
        text = unit_text(self.seeds)
        (self.folder / SOURCE).write_text(text)
        self.call("g++", *HOST_FLAGS, "-fsanitize-undefined-trap-on-error", "-x", "c++", SOURCE, "-o", "reference")
        lines = text.splitlines()
        for seed in self.seeds:
            *reached, self.results[seed] = self.call("./reference", str(seed)).splitlines()
            marks = {number: MARK.search(lines[number - 1]) for number in (int(line.split()[1]) for line in reached)}
            self.planted[seed] = [Planted(seed, n, mark[1], bool(mark[2])) for n, mark in marks.items() if mark]

    def check(self, mode: str, arguments: list[str]) -> tuple[list[str], dict[str, Any]]:
        command = [self.warpgrind, "run", "--timeout=120", "--json=report.json", f"./{mode}", *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        return done.stdout.splitlines(), json.loads((self.folder / "report.json").read_text())

    def complaints(self, mode: str, cases: dict[int, Planted | None]) -> Iterator[str]:
        """Runs all cases in one process, or one by one where that ends badly."""
        arguments = {seed: f"{seed}:{fault.line}" if fault else str(seed) for seed, fault in cases.items()}
        printed, report = self.check(mode, [*arguments.values()])
        ended_badly = report["outcome"] not in ("clean", "errors") or report["program_exit"] != 0
        if ended_badly and len(cases) > 1:
            for seed, fault in cases.items():
                yield from self.complaints(mode, {seed: fault})
            return
        for seed, fault in cases.items():
            # A finding of no kernel is held against every program.
            found = [f for f in report["findings"] if not f.get("kernel") or f["kernel"].endswith(f"kernel_{seed}")]
            wrong = [describe(finding) for finding in found if not (fault and fault.explains(finding))]
            if ended_badly:
                wrong.append(f"{report['outcome']}, status {report['program_exit']}: {report['failures']}")
            elif fault and not any(map(fault.explains, found)):
                wrong.append(f"the planted {fault.kind} is not found")
            elif not fault and self.results[seed] not in printed:
                wrong.append("the results differ from the host's")
            self.counts[
                f"{mode}: {'planted faults' if fault else 'correct programs'} {'FAILED' if wrong else 'ok'}"
            ] += 1
            yield from (f"./{mode} {arguments[seed]}: {text}" for text in wrong)

    def failures(self, mode: str) -> Iterator[str]:
        self.call(self.warpgrind, "nvcc", f"--device-code={mode}", *DEVICE_FLAGS, SOURCE, "-o", mode)
        yield from self.complaints(mode, dict.fromkeys(self.seeds))
        lasting = [[f for f in some if mode == "debug" or not f.may_vanish] for some in self.planted.values()]
        for faults in itertools.zip_longest(*lasting):
            yield from self.complaints(mode, {fault.seed: fault for fault in faults if fault})


def describe(finding: Finding) -> str:
    return f"{finding['kind']} at line {(finding['location'] or {}).get('line')}: {finding['message']}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed (default: 0)")
    parser.add_argument("--count", type=int, default=20, help="how many programs (default: 20)")
    parser.add_argument("--batch", type=int, default=20, help="programs in one source file (default: 20)")
    parser.add_argument("--mode", choices=("debug", "optimized"), help="only this device code")
    parser.add_argument("--keep", type=Path, help="leave each batch's source and binaries below this folder")
    parser.add_argument("--warpgrind", type=Path, default=HERE.parent.parent / "build/bin/warpgrind")
    args = parser.parse_args()
    counts: Counter[str] = Counter()
    seeds = range(args.first, args.first + args.count)
    with tempfile.TemporaryDirectory() as scratch:
        for start in range(0, len(seeds), args.batch):
            folder = args.keep / str(seeds[start]) if args.keep else Path(scratch)
            folder.mkdir(parents=True, exist_ok=True)
            batch = Batch(seeds[start : start + args.batch], folder, args.warpgrind.resolve(), counts)
            batch.evaluate_on_host()
            for mode in [args.mode] if args.mode else ["debug", "optimized"]:
                for failure in batch.failures(mode):
                    print(failure, flush=True)
    for name, count in sorted(counts.items()):
        print(f"{count:6} {name}")
    return 1 if any(name.endswith("FAILED") for name in counts) else 0


if __name__ == "__main__":
    sys.exit(main())
