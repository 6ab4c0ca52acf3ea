"""However a program ends and wherever its report goes, the verdict is true."""

import shutil
import signal
import subprocess
from xml.etree import ElementTree

from support import HERE, WARPGRIND, ToolTest, main

ERRORS = (1, "errors")
CLEAN = (0, "clean")
NOT_CHECKED = (125, "not-checked")


class Endings(ToolTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        shutil.copy(HERE / "obedient.cu", cls.folder)
        cls.call(WARPGRIND, "nvcc", "obedient.cu", "-o", "obedient")

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [WARPGRIND, "run", "--json", "report.json", *arguments],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def test_a_clean_run_keeps_the_programs_status_and_output(self) -> None:
        run = self.check("./obedient", "fine", "print", "fail")
        self.assertEqual((run.verdict, run.stdout, run.report["kernels_run"]), ((7, "clean"), "output\n", 1))
        self.assertEqual(len(run.stderr.splitlines()), 1)

    def test_findings_and_output_outlive_the_program(self) -> None:
        for ending, status in {"segfault": 139, "abort": 134, "_exit": 0, "kill": 137}.items():
            with self.subTest(ending):
                run = self.check("./obedient", "error", "error", "print", "flush", ending)
                self.assertEqual((run.verdict, run.stdout, run.report["program_exit"]), (ERRORS, "output\n", status))
                self.assertEqual((run.kinds[0], run.report["findings"][0]["count"]), ("out-of-bounds", 2))

    def test_findings_arrive_from_anywhere(self) -> None:
        execs = ("fine exec error", "error exec fine", "clearenv exec error")
        for words in ("close chdir error", "fork error", *execs, "detach error", "late"):
            with self.subTest(words):
                run = self.check("./obedient", *words.split())
                self.assertEqual((run.verdict, run.kinds), (ERRORS, ["out-of-bounds"]))
                self.assertIn("d_cells", run.stderr)

    def test_threads_fold_into_one_finding(self) -> None:
        self.assertEqual([f["count"] for f in self.check("./obedient", "threads").report["findings"]], [8])

    def test_stragglers_are_killed(self) -> None:
        self.assertIn("left running were killed", self.check("./obedient", "detach", "loop").stderr)

    def test_a_timeout_shows_the_line(self) -> None:
        for word, comment in {
            "loop": "the host loop",
            "join": "the host loop",
            "stop": "the stop",
            "spin": "the device loop",
        }.items():
            with self.subTest(word):
                run = self.check("--timeout=1", "./obedient", "print", word)
                self.assertEqual((run.verdict, run.stdout, run.kinds), ((124, "timeout"), "output\n", ["timeout"]))
                self.assertIn(comment, run.report["findings"][0]["location"]["text"])

    def test_an_interrupt_ends_even_a_deaf_program(self) -> None:
        for first, status in {"error": 1, "deaf": 130}.items():
            with self.subTest(first), self.start("./obedient", first, "print", "flush", "loop") as process:
                assert process.stdout
                process.stdout.readline()
                process.send_signal(signal.SIGINT)
                self.assertEqual(process.wait(60), status)
                self.assertIn("interrupted by SIGINT", self.read_json("report.json")["notes"][0])

    def test_a_closed_pipe_ends_the_program_but_not_the_report(self) -> None:
        with self.start("./obedient", "error", "babble") as process:
            assert process.stdout
            process.stdout.close()
            self.assertEqual(process.wait(60), 1)
        self.assertEqual(self.read_json("report.json")["program_exit"], 128 + signal.SIGPIPE)

    def test_a_program_on_its_own_reports_and_fails(self) -> None:
        for words in (["error"], ["error", "_exit"]):
            done = self.call("./obedient", *words, check=False)
            self.assertEqual(done.returncode, 1)
            self.assertIn("cells[4] = 1", done.stderr)
        done = self.call("./obedient", "fine", "print", "fail", check=False)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (7, "output\n", ""))

    def test_what_cannot_be_checked_is_never_clean(self) -> None:
        for arguments, reason in {
            ("true",): 'make NVCC="warpgrind nvcc"',
            ("obedient",): "did you mean `./obedient`",
            ("missing.cu",): "cannot read missing.cu",
            ("--jobs=none", "./obedient"): "--jobs",
            ("--target-processes=application-only", "sh", "-c", "./obedient error; true"): "application-only",
            ("--sarif=/dev/full", "./obedient"): "No space left",
            ("--log-file=/dev/full", "./obedient"): "No space left",
        }.items():
            with self.subTest(arguments):
                run = self.check(*arguments)
                self.assertEqual(run.verdict, NOT_CHECKED)
                self.assertIn(reason, run.stderr)

    def test_a_bad_report_path_is_refused_before_the_run(self) -> None:
        for path in ("no/such/folder", "obedient.cu", "obedient", "report.json"):
            run = self.check("--junit", path, "./obedient", "print")
            self.assertEqual((run.verdict, run.stdout), (NOT_CHECKED, ""))
        self.assertEqual((self.folder / "obedient.cu").read_text(), (HERE / "obedient.cu").read_text())

    def test_limits_of_the_shell_are_named(self) -> None:
        for limit, reason in {"-v 4000000": "ulimit -v", "-f 8": "could not record"}.items():
            done = self.call("sh", "-c", f"ulimit {limit}; trap '' XFSZ; warpgrind run ./obedient fine", check=False)
            self.assertEqual(done.returncode, 125)
            self.assertIn(reason, done.stderr)

    def test_an_unlimited_stack_does_no_harm(self) -> None:
        run = self.check("sh", "-c", "ulimit -s $(ulimit -Hs); ./obedient threads")
        self.assertEqual((run.verdict, run.kinds, run.report["processes"]), (ERRORS, ["out-of-bounds"], 1))

    def test_options_change_the_verdict(self) -> None:
        for words, verdict in {
            "./obedient leak": CLEAN,
            "--werror ./obedient leak": ERRORS,
            "--werror --leak-check no ./obedient leak": CLEAN,
            "--error-exitcode 42 ./obedient error": (42, "errors"),
            "--error-exitcode 0 ./obedient error fail": (7, "errors"),
            "--tool racecheck ./obedient error": CLEAN,
            "--kernel-name kns=harm ./obedient error": CLEAN,
            "--kernel-name-exclude harmless ./obedient error": ERRORS,
            "--launch-skip 1 ./obedient error fine": CLEAN,
            "--launch-count 1 ./obedient fine error": CLEAN,
            "--launch-skip 1 --launch-count 1 ./obedient fine error": ERRORS,
        }.items():
            with self.subTest(words):
                self.assertEqual(self.check(*words.split()).verdict, verdict)
        self.assertIn("skipped races", self.check("--checks=no-races", "./obedient").stderr)
        self.assertIn("1 more finding not shown", self.check("--print-limit=1", "./obedient", "leak", "error").stderr)

    def test_generated_suppressions_silence_their_findings(self) -> None:
        self.check("--gen-suppressions=known", "./obedient", "error", "leak")
        run = self.check("--suppressions=known", "./obedient", "error")
        self.assertEqual((run.verdict, run.report["suppressed"]), (CLEAN, 1))
        self.assertIn("the suppression at known:7 was not used", run.stderr)

    def test_reports_merge_into_every_format(self) -> None:
        odd = 'b <&"\x1b\udcff'
        self.call(WARPGRIND, "run", "--json=a.json", "./obedient", "fine")
        self.call(WARPGRIND, "run", f"--json={odd}.json", "./obedient", "error", "leak", odd, check=False)
        formats = ("--json=all.json", "--sarif=all.sarif", "--junit=all.xml")
        done = self.call(WARPGRIND, "report", *formats, "a.json", f"{odd}.json", check=False)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, r"errors +0 +1 +1 out-of-bounds, 1 leak")
        self.assertNotIn("\x1b", done.stderr)
        self.assertEqual([run["outcome"] for run in self.read_json("all.json")["runs"]], ["clean", "errors"])
        sarif = self.read_json("all.sarif")["runs"][0]
        result = sarif["results"][0]
        self.assertEqual(sarif["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], "out-of-bounds")
        self.assertEqual(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "obedient.cu")
        suites = ElementTree.parse(self.folder / "all.xml").getroot()
        self.assertEqual([len(suite.findall("testcase/failure")) for suite in suites], [0, 1])
        self.assertEqual(self.call(WARPGRIND, "report", "a.json", "lost.json", check=False).returncode, 125)

    def test_completion_offers_options_and_kinds(self) -> None:
        for words, offer in {"run --we": "--werror", "explain dea": "deadlock"}.items():
            script = f"COMP_WORDS=(warpgrind {words}) COMP_CWORD=2; _warpgrind; echo $COMPREPLY"
            done = self.call("bash", "-c", f"source <(warpgrind completion bash); {script}")
            self.assertEqual(done.stdout.strip(), offer)


if __name__ == "__main__":
    main()
