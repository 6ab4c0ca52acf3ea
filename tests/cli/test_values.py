"""`--watch`, `--why`, `--trace` and `--nans`."""

from typing import Any

from support import HERE, ROOT, WARPGRIND, Run, ToolTest, main

SOURCE = HERE / "source/values.cu"


def line_of(comment: str) -> int:
    return next(n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith(f"// {comment}"))


def deeds(watch: Any) -> list[tuple[str, str, str]]:
    return [(event["action"], event["name"], event["value"]) for event in watch["events"]]


class Values(ToolTest):
    def ask(self, job: str, *options: str) -> Run:
        return self.check(*options, str(SOURCE), "--", job)

    def watch(self, job: str, element: str, *options: str) -> Any:
        run = self.ask(job, "--watch", element, *options)
        self.assertEqual(run.verdict, (0, "clean"), run.stderr)
        return run.report["watches"][0]

    def test_a_write_has_its_thread_and_line(self) -> None:
        (event,) = self.watch("dot", "d_b[3]")["events"]
        seen = [event[field] for field in ("action", "value", "kernel", "block", "thread", "launch")]
        self.assertEqual(seen, ["write", "3", "dot", [0, 0, 0], [3, 0, 0], 1])
        self.assertIn("out[threadIdx.x] =", event["location"]["text"])

    def test_copies_parameters_and_declared_variables(self) -> None:
        self.assertEqual(deeds(self.watch("dot", "d_a[5]")), [("copy", "d_a[5]", "5")])
        self.assertEqual(deeds(self.watch("dot", "out[2]")), [("write", "d_b[2]", "7")])
        self.assertEqual(deeds(self.watch("dot", "tile[1][2]")), [("write", "tile[1][2]", "6")])
        self.assertEqual([value for _, _, value in deeds(self.watch("dot", "hits"))], [str(2 * n) for n in range(1, 9)])
        self.assertEqual(deeds(self.watch("dot", "d_c[0]")), [])

    def test_buffers_from_one_line_are_told_apart(self) -> None:
        source = ROOT / "tests/ui/out-of-bounds/allocations_on_one_line.cu"
        run = self.check("--watch", "middle[2]", "--watch", "left[2]", str(source))
        self.assertEqual([deeds(watch) for watch in run.report["watches"]], [[("write", "middle[2]", "0")], []])

    def test_values_have_the_type_of_the_element(self) -> None:
        expected = {"d_halves[3]": "1.5", "d_bytes[2]": "202", "d_wide[1]": "-0.1", "d_points[2]": "2.5"}
        run = self.ask("typed", *(f"--watch={element}" for element in expected))
        self.assertEqual({w["name"]: w["events"][-1]["value"] for w in run.report["watches"]}, expected)

    def test_why_follows_the_path_that_the_thread_took(self) -> None:
        watch = self.watch("dot", "d_b[3]", "--why")
        self.assertEqual(
            deeds(watch), [*(("read", f"tile[0][{k}]", str(k)) for k in range(3)), ("write", "d_b[3]", "3")]
        )
        self.assertEqual(watch["events"][0]["location"]["line"], line_of("reads the tile"))
        self.assertEqual(
            deeds(self.watch("dot", "d_b[2]", "--why")), [("read", "d_a[7]", "7"), ("write", "d_b[2]", "7")]
        )

    def test_a_flood_is_bounded_and_counted(self) -> None:
        run = self.ask("count", "--watch", "d_total")
        events = run.report["watches"][0]["events"]
        self.assertEqual([event["value"] for event in events], [str(n) for n in (*range(20), *range(9981, 10001))])
        self.assertEqual(sum(event["left_out_before"] for event in events), 9961)
        self.assertIn("9961 writes left out", run.stderr)

    def test_an_abrupt_end_keeps_the_answer(self) -> None:
        for job in ("crash", "_exit"):
            with self.subTest(job):
                watch = self.ask(job, "--watch", "d_total").report["watches"][0]
                self.assertEqual(watch["events"][-1]["value"], "10000")

    def test_a_trace_has_lines_branches_and_variables(self) -> None:
        trace = self.ask("dot", "--trace", "dot:0:5").report["watches"][0]
        variables = [
            (name, value) for action, name, value in deeds(trace) if action == "set" and name in ("n", "sum", "k")
        ]
        self.assertEqual(
            variables,
            [("n", "3"), ("sum", "0"), ("k", "0"), ("k", "1"), ("sum", "1"), ("k", "2"), ("sum", "3"), ("k", "3")],
        )
        self.assertIn(("write", "tile[1][1]", "5"), deeds(trace))
        self.assertEqual([v for action, _, v in deeds(trace) if action == "branch"], ["true"] * 3 + ["false", "true"])

    def test_what_does_not_exist_is_told_with_what_does(self) -> None:
        told = {
            "--watch=d_x[1]": "`d_a`",
            "--watch=d_b[32]": "has 32 elements",
            "--watch=tile[0][4]": "2 by 4",
            "--watch=d_b[i]": "numbers as indices",
            "--trace=dots:0:0": "`dot` ran with 1,1,1 blocks of 8,1,1 threads",
            "--trace=dot:0:8": "8,1,1 threads",
            "--trace=dot": "KERNEL:BLOCK:THREAD",
            "--why": "needs a `--watch`",
        }
        for option, words in told.items():
            with self.subTest(option):
                run = self.ask("dot", option)
                self.assertEqual(run.verdict, (125, "not-checked"))
                self.assertIn(words, run.stderr)

    def test_the_page_and_a_merged_report_have_the_answers(self) -> None:
        run = self.ask("dot", "--watch=d_b[3]", "--why", "--trace=dot:0:5", "--html=page.html")
        self.assertIn("<code>tile[0][2]</code>", (self.folder / "page.html").read_text())
        self.call(WARPGRIND, "report", "--json", "merged.json", "report.json")
        merged = self.read_json("merged.json")["watches"]
        self.assertEqual([w["events"] for w in merged], [w["events"] for w in run.report["watches"]])

    def test_a_nan_is_told_where_it_was_made(self) -> None:
        for job, comment in {
            "passed": "divides",
            "managed": "divides",
            "narrow": "narrows",
            "printed": "prints",
        }.items():
            with self.subTest(job):
                run = self.ask(job, "--nans")
                found = [(finding["kind"], finding["location"]["line"]) for finding in run.report["findings"]]
                self.assertEqual(found, [("invalid-number", line_of(comment))], run.stderr)
                self.assertEqual(self.ask(job).kinds, [])

    def test_one_that_is_discarded_or_meant_is_not(self) -> None:
        for job in ("clamped", "overwritten", "masked", "managed-elsewhere"):
            with self.subTest(job):
                run = self.ask(job, "--nans")
                self.assertEqual((run.verdict, run.kinds), ((0, "clean"), []), run.stderr)

    def test_the_tutorial(self) -> None:
        run = self.check("--watch=d_out[19]", "--why", str(ROOT / "examples/stencil/broken.cu"))
        self.assertIn("reads 25 from `d_in[13]`", run.stderr)
        run = self.check("--nans", str(ROOT / "examples/softmax/broken.cu"))
        self.assertIn("`expf(90)`", run.report["findings"][0]["label"])
        for name in ("stencil", "softmax"):
            source = ROOT / "examples" / name / "fixed.cu"
            run = self.check("--nans", str(source))
            self.assertEqual((run.kinds, run.stdout), ([], source.with_suffix(".stdout").read_text()))


if __name__ == "__main__":
    main()
