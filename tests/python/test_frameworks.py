"""Unchanged Python programs with the real frameworks. `# expect: KIND` marks the line of each finding."""

import re
import shutil
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "cli"))

from support import ROOT, WARPGRIND, Run, ToolTest, has_gpu, main, needs  # noqa: E402

PYTHON = str(ROOT / ".cache/frameworks/bin/python")
needs_frameworks = needs("frameworks", Path(PYTHON).exists())


class FrameworkTest(ToolTest):
    def tearDown(self) -> None:
        # The frameworks leave folders of their own.
        for left in (self.folder / "tmp").iterdir():
            if left.is_dir() and not left.name.startswith("warpgrind"):
                shutil.rmtree(left)
        super().tearDown()

    def check_program(self, name: str, *options: str) -> Run:
        source = (HERE / "programs" / name).read_text()
        (self.folder / name).write_text(source)
        run = self.check(*options, PYTHON, name)
        expected = {
            (kind, name, number)
            for number, line in enumerate(source.splitlines(), 1)
            for kind in re.findall(r"expect: ([a-z-]+)", line)
        }
        found = {(f["kind"], f["location"]["file"], f["location"]["line"]) for f in run.report["findings"]}
        self.assertEqual(found, expected, run.stderr)
        self.assertEqual(run.report["program_exit"], 0, run.stderr)
        return run


@needs_frameworks
class Torch(FrameworkTest):
    def test_its_operators_agree_with_the_host_and_are_a_gap(self) -> None:
        run = self.check_program("torch_operators.py")
        self.assertEqual((run.status, run.stdout), (0, "all agree\n"))
        self.assertIn("operator-on-host", [gap["reason"] for gap in run.report["gaps"]])

    def test_mistakes_are_told_in_its_terms(self) -> None:
        run = self.check_program("torch_mistakes.py")
        for words in ("`doubled[100]`", "`out` (float32, shape (100,))", "`mask=`", "`tl.atomic_add`", "wait_stream"):
            self.assertIn(words, run.stderr)


@needs_frameworks
class Triton(FrameworkTest):
    def test_correct_kernels_give_the_right_numbers_and_leave_the_users_cache_alone(self) -> None:
        self.environment["TRITON_CACHE_DIR"] = str(self.folder / "users-cache")
        self.assertEqual(self.check_program("triton_kernels.py").stdout, "all agree\n")
        self.assertFalse((self.folder / "users-cache").exists())

    def test_a_scalar_that_all_threads_load_races_only_if_their_copies_are_used(self) -> None:
        run = self.check_program("triton_scalars.py")
        self.assertIn("replicated-scalar", [gap["reason"] for gap in run.report["gaps"]])


@needs_frameworks
class Numba(FrameworkTest):
    def test_mistakes(self) -> None:
        run = self.check_program("numba_mistakes.py")
        self.assertEqual(run.stdout, "63\n")
        self.assertIn("`increment<<<1, 96>>>` is launched here", run.stderr)
        self.assertIn("shared variable `staged`", run.stderr)
        self.assertIn("`cuda.syncthreads()`", run.stderr)

    def test_a_finding_fails_its_own_test_in_a_worker_of_xdist(self) -> None:
        shutil.copy(HERE / "programs/suite.py", self.folder)
        run = self.check(PYTHON, "-m", "pytest", "-n", "1", "suite.py")
        self.assertEqual((run.status, run.kinds), (1, ["out-of-bounds"]))
        self.assertIn("FAILED suite.py::test_too_many_threads", run.stdout)
        self.assertIn("1 failed, 1 passed", run.stdout)


@needs_frameworks
class CuPy(FrameworkTest):
    def test_its_own_operations_run_and_a_raw_kernel_is_found_in_its_string(self) -> None:
        self.assertEqual(self.check_program("cupy_mistakes.py").stdout, "735.0 -59.0 59\n2\n")


@needs_frameworks
@needs("gpu", has_gpu())
class BesideAGpu(FrameworkTest):
    def test_the_frameworks_own_kernels_run_as_they_are(self) -> None:
        run = self.check_program("beside_a_gpu.py", "--device=gpu")
        self.assertEqual(run.stdout, self.call(PYTHON, "beside_a_gpu.py").stdout)
        gaps = {gap["reason"] for gap in run.report["gaps"]}
        self.assertEqual(gaps & {"machine-code", "operator-on-host"}, {"machine-code"})

    def test_mistakes_are_found_beside_them(self) -> None:
        self.check_program("torch_mistakes.py", "--device=gpu")


@needs_frameworks
class Notebook(FrameworkTest):
    def test_the_cell_magic_shows_the_report(self) -> None:
        self.environment["PYTHONPATH"] = str(Path(WARPGRIND).parent.parent / "lib/warpgrind/python")
        self.environment["JUPYTER_RUNTIME_DIR"] = self.environment["IPYTHONDIR"] = str(self.folder / "jupyter")
        shown = re.sub(r"\x1b\[[0-9;]*m", "", self.call(PYTHON, str(HERE / "programs/notebook.py")).stdout)
        self.assertIn("error[out-of-bounds]: write to `values[4]`", shown)
        self.assertIn("--> cell.cu:2:", shown)


class Interpreter(ToolTest):
    def test_an_exception_keeps_its_traceback_and_the_users_own_customisation_runs(self) -> None:
        (self.folder / "own").mkdir()
        (self.folder / "own/sitecustomize.py").write_text("print('customised')")
        (self.folder / "own/triton.py").write_text("")
        self.environment["PYTHONPATH"] = str(self.folder / "own")
        run = self.check(sys.executable, "-c", "import triton; raise KeyError('mine')")
        self.assertEqual((run.status, run.stdout), (1, "customised\n"))
        self.assertIn("KeyError: 'mine'", run.stderr)

    def test_each_script_builds_its_extensions_in_a_folder_of_its_own(self) -> None:
        folders = set()
        for name in ("one.py", "other.py", "one.py"):
            (self.folder / name).write_text("import os, triton; print(os.environ['TORCH_EXTENSIONS_DIR'])")
            (self.folder / "triton.py").write_text("")
            folders.add(self.check(sys.executable, name).stdout)
        self.assertEqual(len(folders), 2)

    def test_a_framework_that_cannot_be_hooked_is_not_clean(self) -> None:
        (self.folder / "cupy.py").write_text("")
        run = self.check(sys.executable, "-c", "import cupy")
        self.assertEqual(run.verdict, (125, "not-checked"))
        self.assertIn("cannot hook this version of cupy", run.stderr)


if __name__ == "__main__":
    main()
