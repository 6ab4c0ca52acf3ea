"""What editors, shells and code scanning read."""

import json
import re
import shutil
import tempfile
from pathlib import Path
from unittest import mock

from support import ROOT, WARPGRIND, ToolTest, main

BROKEN = ROOT / "examples/row-replace/broken.cu"


class GccFormat(ToolTest):
    def test_every_line_but_the_summary_matches_the_vs_code_task(self) -> None:
        shutil.copy(BROKEN, self.folder)
        task = json.loads((ROOT / "editors/vscode/tasks.json").read_text())["tasks"][0]
        arguments = [word.replace("${file}", "broken.cu") for word in task["args"]]
        *lines, summary = self.call(task["command"], *arguments, check=False).stderr.splitlines()
        self.assertRegex(summary, "^warpgrind: found")
        self.assertEqual(
            [line for line in lines if not re.match(r"broken.cu:\d+:\d+: (error|warning|note): ", line)], []
        )
        pattern = task["problemMatcher"]["pattern"]
        matches = [match for line in lines if (match := re.match(pattern["regexp"], line))]
        problems = [tuple(match[pattern[key]] for key in ("file", "line", "severity", "code")) for match in matches]
        self.assertIn(("broken.cu", "8", "error", "out-of-bounds"), problems)
        self.assertEqual(len(problems), len(self.check("broken.cu").kinds))
        self.assertIn("broken.cu:22:3: note: `d_cost` is allocated here, with 4 bytes", lines)


class OptionTable(ToolTest):
    def test_help_manual_completions_and_reference_name_every_option(self) -> None:
        options = re.findall(r"^  (?:-\w, )?--([a-z-]+)", self.call(WARPGRIND, "run", "--help").stdout, re.MULTILINE)
        self.assertGreater(len(options), 30)
        texts = [self.call(WARPGRIND, "manual").stdout.replace("\\-", "-"), (ROOT / "docs/reference.md").read_text()]
        texts += [self.call(WARPGRIND, "completion", shell).stdout.replace("-l ", "--") for shell in ("zsh", "fish")]
        for text in texts:
            self.assertEqual([option for option in options if f"--{option}" not in text], [])

    def test_bash_completes_options_and_their_values(self) -> None:
        for words, answer in (("run --form", "--format"), ("run --format g", "gcc"), ("expl", "explain")):
            script = f"""source <(warpgrind completion bash); COMP_WORDS=(warpgrind {words})
                COMP_CWORD={len(words.split())}; _warpgrind; echo "${{COMPREPLY[@]}}" """
            self.assertEqual(self.call("bash", "-c", script).stdout.strip(), answer)


class CodeScanning(ToolTest):
    def sarif(self, *arguments: str) -> dict:
        self.call("env", "-C", "sub", WARPGRIND, "run", "--sarif", "../out.sarif", *arguments, check=False)
        return self.read_json("out.sarif")["runs"][0]

    def setUp(self) -> None:
        self.call("git", "init", "--quiet")
        (self.folder / "sub").mkdir(exist_ok=True)

    def test_paths_start_at_the_root_and_fingerprints_outlast_moves(self) -> None:
        fingerprints = []
        for heading in ("", "\n\n// Moved.\n"):
            (self.folder / "sub/a b.cu").write_text(heading + BROKEN.read_text())
            run = self.sarif("a b.cu")
            self.assertTrue(run["invocations"][0]["executionSuccessful"])
            places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
            self.assertEqual({place["artifactLocation"]["uri"] for place in places}, {"sub/a%20b.cu"})
            fingerprints.append({result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"]})
            self.assertEqual(len(fingerprints[-1]), len(places))
        self.assertEqual(fingerprints[0], fingerprints[1])

    def test_a_finding_with_no_line_has_a_location(self) -> None:
        (self.folder / "sub/empty.cu").write_text("")
        [result] = self.sarif("empty.cu")["results"]
        self.assertEqual(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "sub/empty.cu")

    def test_a_hang_is_a_result_and_no_failure_of_the_tool(self) -> None:
        (self.folder / "sub/hang.cu").write_text("#include <unistd.h>\nint main() { pause(); }\n")
        self.assertTrue(self.sarif("--timeout", "0.5", "hang.cu")["invocations"][0]["executionSuccessful"])
        self.assertFalse(self.sarif("absent.cu")["invocations"][0]["executionSuccessful"])


class Action(ToolTest):
    def status_of(self, run: str) -> int:
        with tempfile.NamedTemporaryFile() as outputs:
            variables = {"RUN": run, "SARIF": "out.sarif", "GITHUB_OUTPUT": outputs.name}
            with mock.patch.dict(self.environment, variables):
                done = self.call(str(ROOT / "scripts/action.sh"), "check", check=False)
            self.assertEqual(Path(outputs.name).read_text(), f"sarif={self.folder}/out.sarif\n")
        return done.returncode

    def test_any_command_that_fails_fails_the_step(self) -> None:
        for name in ("broken", "fixed"):
            self.call(WARPGRIND, "nvcc", str(BROKEN.with_stem(name)), "-o", name)
        for run in ("./broken", "./broken | cat", "./broken\ntrue", "./broken && true\ntrue", "./fixed\nfalse\ntrue"):
            self.assertEqual(self.status_of(run), 1, run)
        self.assertEqual(self.status_of("--quiet \\\n  ./fixed | cat\ntrue\n"), 0)


if __name__ == "__main__":
    main()
