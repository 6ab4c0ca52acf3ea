#!/usr/bin/env python3
"""Runs programs through warpgrind and compares whole reports. CONTRIBUTING.md describes the markers."""

import argparse
import difflib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CASES = Path(__file__).resolve().parent
ROOT = CASES.parent.parent
EXPECT = re.compile(r"[ \t]*// expect: ([a-z, -]+)")
SCRUBS = {
    r"0x[0-9a-f]{9,}": "0xADDRESS",
    r"/[^\s`'\"]*/warpgrind-\w{6}": "$SCRATCH",
    r"(?<![\w.$])/[^\s`'\"]*/include/": "$INCLUDE/",
    # What linkers and the C library's headers add differs from one system to the next.
    r"(?<=says: )/\S*ld: |(?<=:)\(\.text\+0x\w+\):": "",
    r"(.*says: \$INCLUDE/.*\n)+(.*more lines with the same cause\n)?": "   = note: $LINES_OF_HEADERS\n",
}
NEVER_HIDDEN = {"compile-error", "unsupported", "timeout"}
ENDINGS = {"killed", "launch-ended"}

Finding = dict[str, Any]


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    findings: list[Finding]
    outcome: str
    gaps: set[str]


class Case:
    def __init__(self, source: Path, warpgrind: Path) -> None:
        self.source = source
        self.warpgrind = warpgrind
        self.text = source.read_text()
        self.name = f"{source.parent.name}/{source.stem}"
        # The folder is the same on every run, so that the compile cache works.
        self.build = warpgrind.parent.parent / "ui"
        self.folder = self.build / self.name

    def setting(self, key: str) -> list[str]:
        return [word for line in re.findall(rf"^// {key}: (.*)", self.text, re.M) for word in shlex.split(line)]

    def expectations(self) -> set[tuple[str, int]]:
        lines = enumerate(self.text.splitlines(), 1)
        return {(k.strip(), n) for n, line in lines for kinds in EXPECT.findall(line) for k in kinds.split(",")}

    def run(self, *options: str) -> Result:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / self.source.name).write_text(EXPECT.sub("", self.text))
        for pattern in ("*.h", "*.cuh", "*.part.cu"):
            for helper in [*self.source.parent.glob(pattern), *CASES.glob(pattern)]:
                shutil.copy(helper, self.folder)
        command = [str(self.warpgrind), "run", "--jobs=1", "--json=report.json", *options, *self.setting("options")]
        done = subprocess.run(
            [*command, self.source.name, *self.setting("flags")],
            cwd=self.folder,
            env={
                **os.environ,
                "WARPGRIND_CACHE": str(self.build / "cache"),
                "WARPGRIND_DEBUG": "verify",
                "LC_ALL": "C",
            },
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
            check=False,
        )
        stderr = done.stderr.replace(f"{self.folder}/", "")
        for pattern, replacement in SCRUBS.items():
            stderr = re.sub(pattern, replacement, stderr)
        report = json.loads((self.folder / "report.json").read_text())
        gaps = {gap["reason"] for gap in report["gaps"]}
        return Result(done.returncode, done.stdout, stderr, report["findings"], report["outcome"], gaps)

    def lines_of(self, finding: Finding) -> set[int]:
        places = [finding["location"], *finding["stack"], *(related["location"] for related in finding["related"])]
        return {place["line"] for place in places if place and place["file"] == self.source.name}

    def judge(self, result: Result) -> Iterator[str]:
        expected = self.expectations()
        for kind, line in sorted(expected):
            if not any(f["kind"] == kind and line in self.lines_of(f) for f in result.findings):
                yield f"no {kind} points at line {line}"
        for kind in sorted({f["kind"] for f in result.findings} - {kind for kind, _ in expected}):
            yield f"{kind} is reported, but no line expects it"
        if result.status != (status := self.expected_status(result.findings)):
            yield f"the exit status is {result.status}, not {status}"

    def expected_status(self, findings: list[Finding]) -> int:
        if given := self.setting("status"):
            return int(given[0])
        kinds = {f["kind"] for f in findings if f["severity"] == "error"}
        return 125 if "unsupported" in kinds else 124 if "timeout" in kinds else 1 if kinds else 0

    def hiding_faults(self, whole: Result) -> Iterator[str]:
        """Hiding any one kind, in either way, must leave the other findings and the program's output as they were."""

        def others(result: Result, kind: str) -> list[tuple[str, str, str]]:
            rest = (f for f in result.findings if f["kind"] != kind)
            return sorted((f["kind"], f["severity"], str(f["location"])) for f in rest)

        for kind in sorted({f["kind"] for f in whole.findings} - NEVER_HIDDEN):
            (self.folder / "hidden.supp").write_text(f"warpgrind suppressions 1\nkind={kind}\n")
            for option in (f"--checks=no-{kind}", "--suppressions=hidden.supp"):
                result = self.run(option)
                if others(result, "") != others(whole, kind) or result.stdout != whole.stdout:
                    yield f"hiding {kind} with {option} changes more than that:\n{result.stdout}{result.stderr}"
                if whole.gaps & ENDINGS and result.outcome == "clean":
                    yield f"hiding {kind} with {option} makes a run clean that ended early"

    def compare(self, suffix: str, actual: str, bless: bool) -> Iterator[str]:
        path = self.source.with_suffix(suffix)
        if bless:
            path.write_text(actual)
        elif not path.exists():
            yield f"{path.name} is missing; `./dev bless {self.name}` writes it"
        elif (blessed := path.read_text()) != actual:
            difference = difflib.unified_diff(blessed.splitlines(True), actual.splitlines(True), path.name, "actual")
            yield "".join(difference)

    def faults(self, bless: bool) -> Iterator[str]:
        result = self.run()
        if faults := list(self.judge(result)):
            yield from [*faults, result.stderr]
            return
        is_correct = not self.expectations()
        yield from self.compare(*((".stdout", result.stdout) if is_correct else (".stderr", result.stderr)), bless)
        yield from self.hiding_faults(result)
        if re.search(r"^// also optimized$", self.text, re.M):
            optimized = self.run("--device-code=optimized")
            yield from (f"optimized: {fault}\n{optimized.stderr}" for fault in self.judge(optimized))
            if is_correct and optimized.stdout != result.stdout:
                yield f"optimized: the output differs:\n{optimized.stdout}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="parts of the names of cases, such as `leak/` (default: all)")
    parser.add_argument("--case", type=Path, help="exactly this source")
    parser.add_argument("--warpgrind", type=Path, default=ROOT / "build/bin/warpgrind")
    parser.add_argument("--bless", action="store_true", help="rewrite expected output, where the markers hold")
    args = parser.parse_args()
    every = sorted(path for path in CASES.glob("*/*.cu") if not path.name.endswith(".part.cu"))
    cases = [Case(source, args.warpgrind.resolve()) for source in ([args.case] if args.case else every)]
    cases = [case for case in cases if not args.names or any(name in case.name for name in args.names)]
    failed = 0
    for case in cases:
        faults = list(case.faults(args.bless))
        print(f"{'FAIL' if faults else 'ok'} {case.name}", *faults, sep="\n", flush=True)
        failed += bool(faults)
    if not cases:
        parser.error("no such case")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
