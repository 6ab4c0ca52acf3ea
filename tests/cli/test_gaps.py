"""What a run did not check is counted, and nothing that it found is lost."""

import signal
import subprocess
import time

from support import HERE, WARPGRIND, Run, ToolTest, main

CLEAN = (0, "clean")


def gaps_of(run: Run) -> set[str]:
    return {gap["reason"] for gap in run.report["gaps"]}


class Exemptions(ToolTest):
    """`crash-after-overrun` has its idiom and its near miss among the cases of `host-memory-error`."""

    def assert_narrow(self, source: str, kinds_of_near_misses: dict[str, str]) -> None:
        self.call(WARPGRIND, "nvcc", str(HERE / source), "-o", "program")
        for name, kind in kinds_of_near_misses.items():
            with self.subTest(name):
                idiom = self.check("./program", name)
                self.assertIn(name, gaps_of(idiom))
                self.assertEqual(set(idiom.kinds) - {"out-of-bounds"}, set(), idiom.stderr)
                self.assertIn(kind, self.check("./program", name, "near miss").kinds)
                self.assertNotIn(name, gaps_of(self.check("--no-exemptions", "./program", name)))

    def test_in_the_programs_own_code(self) -> None:
        races = dict.fromkeys(("swap-seed", "last-ticket", "widened-atomic", "group-scratch"), "data-race")
        flags = dict.fromkeys(("flag-between-streams", "flag-to-host"), "stream-race")
        self.assert_narrow("idioms.cu", {**races, **flags, "results-of-faulty-launch": "unwritten-result"})
        self.assertEqual(set(self.check("--no-exemptions", "./program", "swap-seed").kinds), {"data-race"})

    def test_in_libraries(self) -> None:
        kinds = {"tile-padding": "uninitialized-value", "selection-in-place": "data-race", "library-flags": "data-race"}
        self.assert_narrow("library_idioms.cu", kinds)


class Waits(ToolTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.call(WARPGRIND, "nvcc", str(HERE / "waits.cu"), "-o", "waits")

    def test_a_slow_host_is_waited_for_and_the_place_is_told(self) -> None:
        run = self.check("./waits", "slow-thread")
        self.assertEqual(run.verdict, CLEAN)
        self.assertRegex(run.stderr, r"`wait_for` waits at \S*waits.cu:\d+")

    def test_a_loop_with_its_own_time_limit_ends(self) -> None:
        self.assertEqual(self.check("./waits", "time-limit").verdict, CLEAN)

    def test_it_is_a_deadlock_once_every_thread_waits(self) -> None:
        self.assertEqual(self.check("./waits", "all-threads-wait").kinds, ["deadlock"])

    def test_a_hidden_deadlock_is_not_clean(self) -> None:
        run = self.check("--tool=memcheck", "./waits", "all-threads-wait")
        self.assertEqual((run.verdict, run.kinds), ((125, "incomplete"), []))
        self.assertIn("launch-ended", gaps_of(run))

    def test_hidden_faults_end_no_launch(self) -> None:
        run = self.check("--tool=memcheck", "./waits", "flood")
        self.assertEqual((run.stdout, run.kinds), ("1024\n", ["out-of-bounds"]))

    def test_the_tool_that_ctest_adds_hides_nothing(self) -> None:
        added = ("--log-file", "MemoryChecker.1.log", "--tool", "memcheck", "--leak-check", "full")
        self.call(WARPGRIND, *added, "./waits", "flood", check=False)
        self.assertIn("error[uninitialized-value]", (self.folder / "MemoryChecker.1.log").read_text())

    def test_a_run_with_no_kernel_shows_in_a_merged_report(self) -> None:
        self.assertEqual(self.check("./waits", "nothing").verdict, CLEAN)
        self.assertRegex(self.call(WARPGRIND, "report", "report.json", "report.json").stderr, r"report +no-kernel ")

    def test_suppressed_findings_fill_no_cap(self) -> None:
        (self.folder / "known").write_text("warpgrind suppressions 1\nkernel=overrun\n")
        findings = self.check("--suppressions=known", "./waits", "many-places").report["findings"]
        self.assertEqual([(f["kind"], f["kernel"]) for f in findings], [("out-of-bounds", "wait_with_time_limit")])

    def test_a_time_limit_loses_nothing(self) -> None:
        kinds = set(self.check("--timeout=2", "./waits", "endless").kinds)
        self.assertEqual(kinds, {"data-race", "uninitialized-value", "timeout"})

    def test_a_signal_loses_nothing(self) -> None:
        for option, outcome in {"--checks=all": "errors", "--checks=leak": "incomplete"}.items():
            command = [WARPGRIND, "run", "--json=report.json", "--junit=report.xml", option, "./waits", "endless"]
            with (
                self.subTest(option),
                subprocess.Popen(
                    command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
                ) as process,
            ):
                assert process.stdout is not None
                process.stdout.readline()
                time.sleep(2)
                process.send_signal(signal.SIGTERM)
                process.wait()
                report = self.read_json("report.json")
                kinds = {"data-race", "uninitialized-value"} if outcome == "errors" else set()
                self.assertEqual((report["outcome"], {f["kind"] for f in report["findings"]}), (outcome, kinds))
                self.assertRegex((self.folder / "report.xml").read_text(), "<(failure|error) ")


class Architectures(ToolTest):
    def run_source(self, text: str, *flags: str) -> Run:
        (self.folder / "program.cu").write_text(text)
        return self.check("program.cu", *flags)

    def test_code_and_properties_follow_the_build(self) -> None:
        text = "#include <cstdio>\n__global__ void k() {\n#ifdef __CUDA_ARCH__\n"
        text += '  printf("%d\\n", __CUDA_ARCH__);\n#endif\n}\n'
        text += "int main() {\n  cudaDeviceProp p;\n  cudaGetDeviceProperties(&p, 0);\n"
        text += '  printf("%d.%d %d ", p.major, p.minor, p.maxThreadsPerMultiProcessor);\n'
        text += "  k<<<1, 1>>>();\n  cudaDeviceSynchronize();\n}\n"
        for name, output in (("75", "7.5 1024 750"), ("89", "8.9 1536 890"), ("120", "12.0 1536 1200")):
            self.assertEqual(self.run_source(text, f"-arch=sm_{name}").stdout, output + "\n")
        run = self.run_source(text, *(f"-gencode=arch=compute_{n},code=sm_{n}" for n in (80, 90, 100)))
        self.assertEqual(run.stdout, "9.0 2048 900\n")
        self.assertIn("`sm_90` was checked", run.stderr)

    def test_shared_memory_has_the_limit_of_the_architecture(self) -> None:
        text = "__global__ void k() {}\nint main() {\n"
        text += "  cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10);\n"
        text += "  k<<<1, 1, 200 << 10>>>();\n}\n"
        self.assertEqual(self.run_source(text, "-arch=sm_90").verdict, CLEAN)
        self.assertEqual(self.run_source(text, "-arch=sm_86").verdict, (1, "errors"))

    def test_what_only_later_ones_have_is_named(self) -> None:
        text = '__global__ void k() { asm volatile("tcgen05.fence::before_thread_sync;"); }\n'
        run = self.run_source(text + "int main() { k<<<1, 32>>>(); }\n", "-gencode=arch=compute_100a,code=sm_100a")
        self.assertEqual((run.verdict, run.kinds), ((125, "not-checked"), ["unsupported"]))
        self.assertIn("tcgen05", run.stderr)


if __name__ == "__main__":
    main()
