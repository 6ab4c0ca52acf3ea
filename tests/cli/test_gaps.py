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


class NewerGpus(ToolTest):
    def run_source(self, text: str, *flags: str) -> Run:
        (self.folder / "program.cu").write_text(text)
        return self.check("program.cu", *flags)

    def test_code_that_only_they_compile_is_unsupported(self) -> None:
        text = "__global__ void k(int* p) {\n#if __CUDA_ARCH__ >= 900\n  *p = 1;\n#endif\n}\n"
        text += "int main() { k<<<1, 1>>>(nullptr); }\n"
        run = self.run_source(text, "-arch=sm_90")
        self.assertEqual((run.verdict, run.kinds), ((125, "not-checked"), ["unsupported"]))
        self.assertEqual(self.run_source(text, "-arch=sm_80").verdict, CLEAN)

    def test_their_features_are_no_compile_error(self) -> None:
        text = "__global__ void __cluster_dims__(2, 1, 1) k() {}\nint main() { k<<<2, 1>>>(); }\n"
        self.assertEqual(self.run_source(text, "-arch=sm_90").kinds, ["unsupported"])

    def test_their_shared_memory_is_no_mistake(self) -> None:
        text = "__global__ void k() {}\nint main() {\n"
        text += "  cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10);\n"
        run = self.run_source(text + "  k<<<1, 1, 200 << 10>>>();\n}\n")
        self.assertEqual((run.kinds, run.report["kernels_run"]), (["unsupported"], 1))


if __name__ == "__main__":
    main()
