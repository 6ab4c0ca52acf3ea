"""Leaving out any one barrier that a workload or an example needs gives a finding."""

from support import ROOT, WARPGRIND, ToolTest, main

# One build serves all the barriers of a file: the environment names the line of the one to leave out.
SWITCH = """
#include <cstdlib>
__managed__ int left_out;
static const int chosen = left_out = atoi(getenv("LEFT_OUT"));
#define __syncthreads() (left_out == __LINE__ ? void() : __syncthreads())
"""
# For each barrier of a file in turn, the arguments that reach it.
PROGRAMS = {
    "bench/workloads.cu": [
        f"device 1 1 {name}" for name in ("sum", "matmul-tiled", "matmul-tiled", "histogram", "histogram")
    ],
    "bench/irregular.cu": ["device 1 1 barriers"] * 2 + ["device 1 1 scan"] * 2,
    "examples/array-sum/fast.cu": [""],
    "examples/row-replace/fixed.cu": [""],
}


class Barriers(ToolTest):
    def test_each_is_missed(self) -> None:
        (self.folder / "switch.h").write_text(SWITCH)
        for name, runs in PROGRAMS.items():
            lines = enumerate((ROOT / name).read_text().splitlines(), 1)
            barriers = [number for number, text in lines if "__syncthreads();" in text]
            self.call(WARPGRIND, "nvcc", "-include", "switch.h", str(ROOT / name), "-o", "program")
            for barrier, arguments in zip(barriers, runs, strict=True):
                with self.subTest(name, line=barrier):
                    run = self.check("env", f"LEFT_OUT={barrier}", "./program", *arguments.split())
                    self.assertEqual(set(run.kinds), {"data-race"}, run.stderr)
            with self.subTest(name, line=None):
                run = self.check("env", "LEFT_OUT=0", "./program", *runs[0].split())
                self.assertEqual((run.verdict, run.kinds), ((0, "clean"), []), run.stderr)


if __name__ == "__main__":
    main()
