"""What the tests of the command line share."""

import contextlib
import ctypes
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WARPGRIND = os.environ.get("WARPGRIND", str(ROOT / "build/bin/warpgrind"))


SKIPPED = 77


def has_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def has_gpu() -> bool:
    return has_driver() and ctypes.CDLL("libcuda.so.1").cuInit(0) == 0


def needs(what: str, is_present: object) -> Callable[[Any], Any]:
    """Skips a class where `what` is missing. If WARPGRIND_TEST_REQUIRE names it, the class runs, and so fails."""
    is_required = what in os.environ.get("WARPGRIND_TEST_REQUIRE", "").split()
    return unittest.skipUnless(is_present or is_required, f"needs {what}")


def main() -> None:
    """Runs the classes that the command line names. CTest runs one at a time, and is told of a skip by the status."""
    result = unittest.main(exit=False).result
    sys.exit(1 if not result.wasSuccessful() else SKIPPED if result.skipped else 0)


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    report: dict[str, Any]

    @property
    def kinds(self) -> list[str]:
        return [finding["kind"] for finding in self.report["findings"]]

    @property
    def verdict(self) -> tuple[int, str]:
        return self.status, self.report["outcome"]


class ToolTest(unittest.TestCase):
    """Gives each class a folder to work in, and checks that no test leaves a process or a temporary file."""

    folder: Path
    environment: dict[str, str]

    @classmethod
    def setUpClass(cls) -> None:
        holder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(holder.cleanup)
        cls.folder = Path(holder.name).resolve()
        (cls.folder / "tmp").mkdir()
        cls.environment = {
            **os.environ,
            "WARPGRIND_DEBUG": "verify",
            "TMPDIR": str(cls.folder / "tmp"),
            "WARPGRIND_CACHE": str(cls.folder / "cache"),
            "PATH": f"{Path(WARPGRIND).parent}:{os.environ['PATH']}",
        }

    def tearDown(self) -> None:
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])
        for link in Path("/proc").glob("[0-9]*/exe"):
            with contextlib.suppress(OSError):
                self.assertFalse(link.readlink().is_relative_to(self.folder), f"{link} still runs")

    @classmethod
    def call(cls, *command: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            command,
            cwd=cls.folder,
            env=cls.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
            check=False,
        )
        if check and done.returncode != 0:
            raise AssertionError(f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done

    def check(self, *arguments: str) -> Run:
        """`warpgrind run`, with its JSON report."""
        done = self.call(WARPGRIND, "run", "--json", "report.json", *arguments, check=False)
        return Run(done.returncode, done.stdout, done.stderr, self.read_json("report.json"))

    def cuda_headers(self) -> str:
        steps = self.call("nvcc", "--dryrun", "-E", "-x", "cu", "/dev/null").stderr
        return str(re.findall(r'INCLUDES="-I([^"]+)"', steps)[0])

    def read_json(self, name: str) -> Any:
        return json.loads((self.folder / name).read_text())
