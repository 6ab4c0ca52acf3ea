"""`warpgrind profile` and `--coverage`."""

import html
import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "cli"))

from support import ROOT, WARPGRIND, Run, ToolTest, main, needs  # noqa: E402

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
TRANSPOSE = ROOT / "examples/transpose"
BRANCHES = """__device__ int never(int x) { return -x; }
__global__ void unused(int* p) { *p = 0; }
__global__ void pick(int* p, int limit) {
  if (threadIdx.x < limit)
    p[threadIdx.x] = 1;
  if (limit > 100)
    p[threadIdx.x] = never(limit);
}
int main(int count, char**) {
  int* p;
  cudaMalloc(&p, 128);
  pick<<<1, 32>>>(p, 8 * count);
  cudaFree(p);
}
"""
DRIVER = """<!doctype html><iframe width=1280 height=800 srcdoc="PAGE"></iframe><script>
onload = () => {
  const page = document.querySelector("iframe").contentDocument;
  const line = page.querySelector(".costs details");
  const boxes = () => [...line.querySelectorAll(".sectors span")].filter((box) => box.checkVisibility()).length;
  const opened = boxes();
  line.querySelector("summary").click();
  const shades = [...page.querySelectorAll(".costs .row")].map((row) => getComputedStyle(row).backgroundColor);
  document.title = JSON.stringify([opened, boxes(), new Set(shades).size, page.querySelectorAll("img").length]);
};
</script>"""


class ProfileTest(ToolTest):
    def profile(self, *arguments: Any) -> Run:
        done = self.call(WARPGRIND, "profile", "--json", "report.json", *map(str, arguments), check=False)
        return Run(done.returncode, done.stdout, done.stderr, self.read_json("report.json"))

    def advice_of(self, run: Run) -> list[tuple[str, int]]:
        return sorted((each["kind"], each["line"]) for each in run.report["profile"]["advice"])


class Counts(ProfileTest):
    def test_whole_programs_give_the_counts_of_nsight_compute(self) -> None:
        rows = [line.split() for line in (HERE / "recorded.txt").read_text().splitlines() if line[0] != "#"]
        (self.folder / "input").write_text("\n".join(" ".join(row[:33]) for row in rows))
        self.call(WARPGRIND, "nvcc", "--device-code=optimized", str(HERE / "patterns.cu"), "-o", "patterns")
        # Lanes that store to one element race, and the profile comes all the same.
        run = self.profile("sh", "-c", "./patterns < input")
        names = [f"global_{way}_{unit}" for way in ("load", "store") for unit in ("requests", "sectors")]
        names += ["shared_load_wavefronts", "shared_store_wavefronts"]
        for kernel, width in zip(run.report["profile"]["kernels"], ("1", "2", "4", "8", "16"), strict=True):
            recorded = [sum(int(row[33 + i]) for row in rows if row[0] == width) for i in range(6)]
            self.assertEqual([sum(line[name] for line in kernel["lines"]) for name in names], recorded)

    def test_scripts_count_as_the_interpreter_does(self) -> None:
        # Of 1024 blocks most are replayed; `--nans` makes the machine interpret them all.
        fast, plain = (self.profile(TRANSPOSE / "tiled.cu", *more).report["profile"] for more in ([], ["--nans"]))
        self.assertEqual(fast["kernels"], plain["kernels"])

    def test_the_tutorial(self) -> None:
        run = self.profile(TRANSPOSE / "naive.cu")
        (kernel,) = run.report["profile"]["kernels"]
        (line,) = [line for line in kernel["lines"] if line["global_store_requests"]]
        counts = [
            line[name] for name in ("warp_executions", "active_lanes", "global_load_sectors", "global_store_sectors")
        ]
        self.assertEqual(counts, [32768, 1 << 20, 131072, 1 << 20])
        self.assertGreater(kernel["registers"], 0)
        self.assertIn("neighbouring threads write `out` 4096 bytes apart", run.stderr)
        (self.folder / "report.json").rename(self.folder / "naive.json")
        run = self.profile("--compare=naive.json", TRANSPOSE / "tiled.cu")
        self.assertRegex(run.stderr, r"global store sectors +1,048,576 +131,072 +-88%")
        self.assertEqual([kind for kind, _ in self.advice_of(run)], ["bank-conflict"])

    def test_a_report_with_no_profile_is_refused_and_kept(self) -> None:
        (self.folder / "old.json").write_text(json.dumps({"version": 1, "outcome": "clean", "findings": []}))
        self.assertIn("holds no profile", self.profile("--compare=old.json", "true").stderr)
        done = self.call(WARPGRIND, "profile", "--compare=old.json", "--json=old.json", "true", check=False)
        self.assertEqual((done.returncode, self.read_json("old.json")["outcome"]), (125, "clean"))


class Advice(ProfileTest):
    def test_each_kind_is_given_where_it_is_earned_and_only_there(self) -> None:
        lines = enumerate((HERE / "slow.cu").read_text().splitlines(), 1)
        marked = sorted((kind, number) for number, line in lines for kind in re.findall(r"// advice: ([a-z-]+)", line))
        run = self.profile(HERE / "slow.cu")
        self.assertEqual((run.verdict, self.advice_of(run)), ((0, "clean"), marked), run.stderr)

    def test_tuned_kernels_get_none(self) -> None:
        for source in sorted(ROOT.glob("examples/*/fast.cu")):
            with self.subTest(source.parent.name):
                run = self.profile(source)
                self.assertEqual((run.verdict, self.advice_of(run)), ((0, "clean"), []), run.stderr)


class Coverage(ToolTest):
    def test_lines_and_branches_are_merged_over_processes(self) -> None:
        (self.folder / "pick.cu").write_text(BRANCHES)
        self.call(WARPGRIND, "nvcc", "pick.cu", "-o", "pick")
        self.check("--coverage=device.info", "sh", "-c", "./pick; ./pick twice")
        records = (self.folder / "device.info").read_text().splitlines()
        self.assertEqual(records[:2], ["TN:", f"SF:{self.folder}/pick.cu"])
        self.assertLessEqual({"DA:1,0", "DA:2,0", "DA:4,64", "DA:5,24", "DA:7,0", "BRF:4", "BRH:3"}, set(records))
        self.assertLessEqual({"BRDA:4,0,0,40", "BRDA:4,0,1,24"}, set(records))


@needs("browser", BROWSER)
class ProfilePage(ProfileTest):
    def test_a_line_is_shaded_and_opens_its_picture(self) -> None:
        text = (TRANSPOSE / "naive.cu").read_text().replace("+ x];", "+ x];  // <img src=x>")
        (self.folder / "naive.cu").write_text(text)
        self.profile("naive.cu", "-I", TRANSPOSE)
        self.call(WARPGRIND, "report", "--html=page.html", "report.json")
        page = (self.folder / "page.html").read_text()
        (self.folder / "driver.html").write_text(DRIVER.replace("PAGE", html.escape(page)))
        browser = (str(BROWSER), "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking")
        dump = self.call("env", "TMPDIR=.", *browser, "--user-data-dir=profile", "--dump-dom", "driver.html").stdout
        self.assertEqual(json.loads(re.findall("<title>(.*?)</title>", dump)[0]), [32, 0, 2, 0])


if __name__ == "__main__":
    main()
