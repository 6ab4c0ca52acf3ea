"""What an earlier release wrote still opens, whole. tests/stored/README.md says how each file was made."""

import json
import shutil
from typing import Any

from support import ROOT, WARPGRIND, ToolTest, main

STORED = ROOT / "tests/stored/0.1.0"


class Stored(ToolTest):
    def reopened(self, name: str, *options: str) -> Any:
        self.call(WARPGRIND, "report", "--json", "again.json", *options, str(STORED / name), check=False)
        return self.read_json("again.json")

    def test_every_field_of_every_finding_survives(self) -> None:
        reports = sorted(STORED.glob("*.json"))
        self.assertGreater(len(reports), 4)
        for path in reports:
            with self.subTest(path.name):
                before, after = json.loads(path.read_text()), self.reopened(path.name)
                for old, new in zip(before["findings"], after["findings"], strict=True):
                    self.assertEqual(old, {field: new[field] for field in old})
                for field in ("outcome", "device", "kernels_run", "checks_skipped", "suppressed", "timed_out"):
                    self.assertEqual(before[field], after[field], field)
                for field in ("notes", "failures"):
                    for old, new in zip(before[field], after[field], strict=True):
                        self.assertTrue(new.endswith(old), new)
                if "runs" in before:
                    self.assertEqual(before["runs"], after["runs"])

    def test_every_format_shows_them(self) -> None:
        formats = [word for name in ("html", "sarif", "junit", "log-file") for word in (f"--{name}", name)]
        self.reopened("merged.json", *formats)
        for name in formats[1::2]:
            self.assertIn("read of ", (self.folder / name).read_text(), name)

    def test_suppressions_still_hide_the_same_findings(self) -> None:
        shutil.copytree(ROOT / "examples/row-replace", self.folder / "examples/row-replace")
        program = "examples/row-replace/broken.cu"
        run = self.check("--suppressions", str(STORED / "generated.supp"), program)
        self.assertEqual((run.verdict, run.kinds), ((0, "clean"), []), run.stderr)
        run = self.check("--suppressions", str(STORED / "typed.supp"), program)
        before = json.loads((STORED / "suppressed.json").read_text())
        self.assertEqual(run.kinds, [finding["kind"] for finding in before["findings"]])
        self.assertEqual(run.report["suppressed"], before["suppressed"])


if __name__ == "__main__":
    main()
