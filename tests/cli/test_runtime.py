"""The runtime library against what a real GPU printed, and under floods of calls."""

import shutil

from support import ROOT, WARPGRIND, Run, ToolTest, main, needs

PROGRAMS = ROOT / "tests/runtime"
CLEAN = (0, "clean")
NVCC_12 = ROOT / ".cache/cuda12/bin/nvcc"
NVCC_OF_WHEELS = ROOT / ".cache/wheels/nvidia/cu13/bin/nvcc"


class Recordings(ToolTest):
    """To record anew: `nvcc -arch=sm_80 NAME.cu -lcublas -lcublasLt && ./a.out > NAME.out`, beside a GPU."""

    def replay(self, name: str, *flags: str) -> Run:
        run = self.check(str(PROGRAMS / f"{name}.cu"), *flags)
        self.assertEqual(run.stdout.splitlines(), (PROGRAMS / f"{name}.out").read_text().splitlines(), run.stderr)
        return run

    def test_misuse_gives_the_codes_of_a_real_runtime(self) -> None:
        run = self.replay("error_codes")
        self.assertEqual((run.verdict, run.report["program_exit"]), ((1, "errors"), 0))

    def test_rules_that_depend_on_earlier_calls(self) -> None:
        self.assertEqual(self.replay("rules").verdict, (1, "errors"))

    def test_correct_use_is_silent(self) -> None:
        self.assertEqual(self.replay("features").kinds, [])

    def test_cublas(self) -> None:
        self.assertEqual(self.replay("cublas", "-lcublas", "-lcublasLt").kinds, [])


class Versions(ToolTest):
    def test_calls_that_differ_between_versions(self) -> None:
        run = self.check(str(PROGRAMS / "versions.cu"))
        self.assertEqual((run.verdict, run.stdout), (CLEAN, (PROGRAMS / "versions.out").read_text()), run.stderr)

    def test_findings(self) -> None:
        run = self.check(str(ROOT / "examples/row-replace/broken.cu"))
        self.assertLessEqual({"out-of-bounds", "data-race"}, set(run.kinds), run.stderr)
        self.assertNotIn("part of the source checks", run.report["checks_skipped"], run.stderr)


@needs("cuda12", NVCC_12.exists())
class Cuda12(Versions):
    def setUp(self) -> None:
        self.environment["WARPGRIND_NVCC"] = str(NVCC_12)


@needs("wheels", NVCC_OF_WHEELS.exists())
class NvidiasWheels(Versions):
    def setUp(self) -> None:
        self.environment["WARPGRIND_NVCC"] = str(NVCC_OF_WHEELS)

    def test_cmake_finds_their_libraries_and_nothing_is_written_there(self) -> None:
        before = set(NVCC_OF_WHEELS.parents[1].rglob("*"))
        shutil.copy(ROOT / "examples/row-replace/broken.cu", self.folder)
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.24)\nproject(app CUDA CXX)\nfind_package(CUDAToolkit REQUIRED)\n"
            "add_executable(app broken.cu)\ntarget_link_libraries(app CUDA::cudart)\n"
            "set_target_properties(app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)\n"
        )
        self.call(WARPGRIND, "cmake", "-S", ".", "-B", "build")
        self.call("cmake", "--build", "build")
        self.assertIn("out-of-bounds", self.check("build/app").kinds)
        self.assertEqual(set(NVCC_OF_WHEELS.parents[1].rglob("*")), before)


@needs("clang", shutil.which("clang++-22"))
class ClangAsHostCompiler(Versions):
    def setUp(self) -> None:
        self.environment["NVCC_PREPEND_FLAGS"] = "-ccbin clang++-22 -allow-unsupported-compiler"

    def test_host_accesses(self) -> None:
        (self.folder / "host.cu").write_text("int main(int n, char**) {\n  return (new char[5])[4 + n];\n}\n")
        [finding] = self.check("host.cu").report["findings"]
        self.assertEqual((finding["kind"], finding["location"]["line"]), ("host-memory-error", 2))


class Demands(ToolTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.call(WARPGRIND, "nvcc", str(PROGRAMS / "demands.cu"), "-o", "demands")

    def test_floods_of_correct_calls(self) -> None:
        # More of each than the runtime remembers, or than Linux allows separate mappings for.
        floods = {"bumps": (20000, 20000), "allocations": (70000, 0), "pinned": (5000, 0), "kept": (34000, 34000)}
        for demand, (count, total) in floods.items():
            with self.subTest(demand):
                run = self.check("./demands", demand, str(count))
                self.assertEqual((run.verdict, run.kinds, run.stdout), (CLEAN, [], f"{total}\n"))

    def test_output_of_many_launches_is_whole_and_in_order(self) -> None:
        run = self.check("./demands", "prints", "20000")
        self.assertEqual(run.stdout.split(), [*map(str, range(20000)), "0"])

    def test_floods_of_mistakes_fold(self) -> None:
        for demand, kind in {"bad-copies": "invalid-pointer", "bad-reads": "host-memory-error"}.items():
            with self.subTest(demand):
                findings = self.check("./demands", demand, "5000").report["findings"]
                self.assertEqual([(f["kind"], f["count"]) for f in findings], [(kind, 5000)])

    def test_memory_runs_out_at_the_stated_size(self) -> None:
        self.assertEqual(self.check("--device-memory=1M", "./demands", "size", "1048576").stdout, "cudaSuccess\n")
        run = self.check("--device-memory=1M", "./demands", "size", "1048577")
        self.assertEqual((run.verdict, run.stdout), (CLEAN, "cudaErrorMemoryAllocation\n"))
        self.assertIn("--device-memory", run.stderr)

    def test_a_child_cannot_use_its_parents_device(self) -> None:
        run = self.check("./demands", "fork", "0")
        self.assertEqual((run.kinds, run.stdout), (["api-error"], "cudaErrorInitializationError\n"))

    def test_an_aborted_run_keeps_its_status_and_is_not_clean(self) -> None:
        self.assertEqual(self.check("./demands", "abort", "0").verdict, (134, "incomplete"))


if __name__ == "__main__":
    main()
