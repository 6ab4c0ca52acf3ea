"""Each example shows its mistakes, and its mended twin runs silently with the right result."""

from support import ROOT, ToolTest, main

MISTAKES = {
    "2d-round-trip": {"invalid-pointer"},
    "array-sum": {"copy-out-of-bounds"},
    "many-buffers": {"compile-error"},
    "row-replace": {"suspicious-size", "out-of-bounds", "data-race"},
    "upper-case": {"printf-format"},
}


class Examples(ToolTest):
    def test_broken(self) -> None:
        for name, kinds in MISTAKES.items():
            with self.subTest(name):
                run = self.check(str(ROOT / "examples" / name / "broken.cu"))
                self.assertEqual(run.verdict, (1, "errors"), run.stderr)
                self.assertLessEqual(kinds, set(run.kinds), run.stderr)

    def test_fixed(self) -> None:
        for name in MISTAKES:
            with self.subTest(name):
                source = ROOT / "examples" / name / "fixed.cu"
                run = self.check(str(source))
                self.assertEqual((run.verdict, run.kinds), ((0, "clean"), []), run.stderr)
                self.assertEqual(run.stdout, source.with_suffix(".stdout").read_text())


if __name__ == "__main__":
    main()
