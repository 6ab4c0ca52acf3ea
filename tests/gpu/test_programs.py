"""Whole programs under `--device gpu`. Without a GPU: that ptxas accepts their instrumented kernels, that the CPU
machine agrees with their markers, and that what is missing is named."""

import os
import re
import shutil
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "cli"))

from support import ROOT, WARPGRIND, Run, ToolTest, has_driver, has_gpu, main, needs  # noqa: E402

INSTRUMENT = Path(WARPGRIND).parent.parent / "test/instrument_ptx"
FAST_EXAMPLES = sorted(ROOT.glob("examples/*/fast.cu"))


def marked_in(source: Path) -> set[tuple[str, int]]:
    lines = enumerate(source.read_text().splitlines(), 1)
    return {(kind, number) for number, line in lines for kind in re.findall(r"// expect: ([a-z-]+)", line)}


def toolkit_program(name: str) -> str:
    folders = [
        os.environ["PATH"],
        "/usr/local/cuda/bin",
        str(Path(WARPGRIND).parent.parent / "lib/warpgrind/toolkit/bin"),
    ]
    return shutil.which(name, path=os.pathsep.join(folders)) or name


class OnTheCpu(ToolTest):
    device = "cpu"
    without_sample = ()

    def run_program(self, source: Path, *words: str, code: str = "optimized", options=()) -> Run:
        return self.check(*options, f"--device={self.device}", f"--device-code={code}", str(source), *words)

    def assert_prints(self, run: Run, output: str) -> None:
        self.assertEqual((run.verdict, run.kinds), ((0, "clean"), []), run.stderr)
        self.assertEqual(run.stdout, output)

    def assert_finds_marked(self, source: Path, run: Run) -> None:
        errors = [finding for finding in run.report["findings"] if finding["severity"] == "error"]
        found = {(finding["kind"], finding["location"]["line"]) for finding in errors}
        self.assertEqual(found, marked_in(source), run.stderr)

    def assert_finds_mistakes(self, code: str) -> None:
        run = self.run_program(HERE / "mistakes.cu", code=code)
        self.assert_finds_marked(HERE / "mistakes.cu", run)
        self.assertEqual((run.verdict, run.stdout), ((1, "errors"), "%d\ncudaErrorAssert\n"))

    def test_mistakes(self) -> None:
        self.assert_finds_mistakes("optimized")

    def test_reaches_need_no_sample(self) -> None:
        words = (HERE / "reaches.cu", "-arch=sm_90")
        self.assert_prints(self.run_program(*words, options=self.without_sample), "cudaSuccess\n")
        self.assert_finds_marked(words[0], self.run_program(*words, "--", "over", options=self.without_sample))

    def test_valid(self) -> None:
        self.assert_prints(self.run_program(HERE / "valid.cu", code="debug"), (HERE / "valid.out").read_text())

    def test_edges(self) -> None:
        for code in ("optimized", "debug"):
            with self.subTest(code):
                self.assert_prints(self.run_program(HERE / "edges.cu", code=code), "9 7 7 8\n")

    def test_fast_examples(self) -> None:
        for source in FAST_EXAMPLES:
            with self.subTest(source.parent.name):
                run = self.check(f"--device={self.device}", str(source))
                self.assertEqual((run.verdict, run.kinds), ((0, "clean"), []), run.stderr)
                self.assertRegex(run.stdout, r"^(\d+) of \1 values are right\n$")


@needs("gpu", has_gpu())
class OnAGpu(OnTheCpu):
    device = "gpu"
    without_sample = ("--sample=0",)

    def test_mistakes_in_debug_code(self) -> None:
        self.assert_finds_mistakes("debug")

    def test_valid_optimized_code(self) -> None:
        self.assert_prints(self.run_program(HERE / "valid.cu"), (HERE / "valid.out").read_text())

    def test_a_wait_after_a_skipped_store_is_given_up(self) -> None:
        run = self.run_program(HERE / "skipped_flag.cu")
        self.assertEqual(run.kinds, ["out-of-bounds"])
        self.assertIn("launch-cut-short", [gap["reason"] for gap in run.report["gaps"]])

    def test_libraries_in_a_capture(self) -> None:
        run = self.run_program(HERE / "captured_libraries.cu", "-lcublas", "-lcufft", "-lcurand", "-lcusparse")
        self.assert_prints(run, "1 8 1 8\n2 16 1 8\n")

    def test_launches_that_are_not_waited_for_keep_their_order_and_their_findings(self) -> None:
        source = HERE / "many_launches.cu"
        self.assert_prints(self.run_program(source), "99000\n")
        for ending in ([], ["exit"], ["_exit"], ["quick_exit"], ["abort"], ["idle"]):
            with self.subTest(ending):
                self.assert_finds_marked(source, self.run_program(source, "--", "wrong", *ending))
        self.assertEqual(self.run_program(source, "--", "right", "_exit").verdict, (0, "clean"))

    def test_a_launch_that_runs_on_after_a_fault_is_given_up_behind_others(self) -> None:
        source = HERE / "lingering.cu"
        run = self.run_program(source, options=self.without_sample)
        self.assert_finds_marked(source, run)
        self.assertIn("launch-cut-short", [gap["reason"] for gap in run.report["gaps"]])

    def test_ordinary_binaries(self) -> None:
        nvcc = toolkit_program("nvcc")
        self.call(nvcc, "-cudart=shared", "-arch=sm_80", str(HERE / "libraries.cu"), "-lcublas", "-o", "libraries")
        self.assert_prints(self.check("--device=gpu", "./libraries"), "180000\n")
        self.call(nvcc, "-cudart=none", str(HERE / "driver.cpp"), "-lcuda", "-o", "driver")
        run = self.check("--device=gpu", "./driver")
        self.assertEqual((run.kinds, run.stdout), (["out-of-bounds"], "3\n"), run.stderr)

    def test_libraries(self) -> None:
        run = self.run_program(HERE / "libraries.cu", "-lcublas")
        self.assert_prints(run, "180000\n")
        self.assertIn("calls of NVIDIA's libraries", run.report["checks_skipped"])
        self.assertIn("`--device cpu` checks more", run.stderr)


class Assembling(ToolTest):
    def test_ptxas_accepts_every_module(self) -> None:
        builds = [(name, flag) for name in ("valid", "mistakes", "reaches") for flag in ("-lineinfo", "-G")]
        for name, flag in [*builds, ("sorting", "-lineinfo")]:
            with self.subTest(name=name, flag=flag):
                modules = self.folder / f"{name}{flag}"
                modules.mkdir()
                self.call(
                    toolkit_program("nvcc"),
                    "-arch=compute_90" if name == "reaches" else "-arch=compute_80",
                    flag,
                    "-ptx",
                    str(HERE / f"{name}.cu"),
                    "-o",
                    "whole.ptx",
                )
                self.call(str(INSTRUMENT), "whole.ptx", str(modules), *(["samples"] if flag == "-G" else []))
                written = list(modules.iterdir())
                self.assertEqual(len(written), (self.folder / "whole.ptx").read_text().count(".entry "))
                for module in written:
                    self.call(toolkit_program("ptxas"), "-arch=sm_90", "-O1", str(module), "-o", "module.cubin")


class UnawaitedLaunches(ToolTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.call("gcc", "-shared", "-fPIC", str(HERE / "idle_driver.c"), "-o", "libcuda.so.1")
        cls.call(WARPGRIND, "nvcc", "--device=gpu", str(HERE / "many_launches.cu"), "-o", "many_launches")

    def end_by(self, way: str, failing_launch: int = 6001) -> Run:
        self.environment.update(LD_LIBRARY_PATH=str(self.folder), FAILING_LAUNCH=str(failing_launch))
        return self.check("--device=gpu", "--sample=0", "./many_launches", "right", way)

    def test_an_end_that_is_seen_coming_waits_for_them(self) -> None:
        for way in ("exit", "_exit", "_Exit", "quick_exit", "abort"):
            with self.subTest(way):
                self.assertEqual(self.end_by(way, failing_launch=6000).kinds, ["invalid-pointer"])
        for way in ("_exit", "quick_exit"):
            with self.subTest(way):
                self.assertEqual(self.end_by(way).verdict, (0, "clean"))

    def test_any_other_is_never_clean(self) -> None:
        for way, status in {"exec": 125, "kill": 137}.items():
            with self.subTest(way):
                run = self.end_by(way)
                self.assertEqual(run.verdict, (status, "incomplete"))
                gaps = {gap["reason"]: gap["count"] for gap in run.report["gaps"]}
                # Each kernel's first 32 are waited for, and then 256 at a time.
                self.assertEqual(gaps["unawaited-launches"], (6000 - 2 * 32) % 256)


class Routing(ToolTest):
    def test_only_nvidias_libraries_reach_the_real_driver(self) -> None:
        ask = "int cuGetErrorName(int, char**); int NAME() { char* name; return cuGetErrorName(1, &name); }"
        sources = {
            "libcuda.so.1": "int cuGetErrorName(int code, char** name) { return 77; }",
            "libcufft.so.0": ask.replace("NAME", "through_library"),
        }
        for name, text in sources.items():
            (self.folder / "library.c").write_text(text)
            self.call("gcc", "-shared", "-fPIC", "library.c", f"-Wl,-soname={name}", "-o", name)
        main = 'int through_library(); int main() { __builtin_printf("%d %d", through_library(), own()); }'
        (self.folder / "main.c").write_text(ask.replace("NAME", "own") + main)
        self.call("gcc", "main.c", "libcufft.so.0", "libcuda.so.1", "-o", "main")
        self.environment["LD_LIBRARY_PATH"] = str(self.folder)
        run = self.check("--device=gpu", "./main")
        self.assertEqual(run.stdout, "77 0", run.stderr)


@needs("no-driver", not has_driver())
class Missing(ToolTest):
    def test_what_is_missing_is_named(self) -> None:
        (self.folder / "wait.cu").write_text("int main() { return cudaDeviceSynchronize(); }\n")
        run = self.check("--device=gpu", "wait.cu")
        self.assertEqual(run.verdict, (125, "not-checked"))
        self.assertIn("needs NVIDIA's driver", run.stderr)

        (self.folder / "driver.c").write_text("int cuInit() { return 100; }\nint cuGetErrorString() { return 1; }\n")
        self.call("gcc", "-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1")
        self.environment["LD_LIBRARY_PATH"] = str(self.folder)
        run = self.check("--device=gpu", "wait.cu")
        self.assertEqual(run.verdict, (125, "not-checked"))
        self.assertIn("needs a GPU, and NVIDIA's driver finds none", run.stderr)


if __name__ == "__main__":
    main()
