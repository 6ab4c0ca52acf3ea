"""`warpgrind lint`, and files as people really save and name them."""

import os
import re
import shutil
from pathlib import Path

from support import HERE, WARPGRIND, Run, ToolTest, main, needs

HEADER = "// größe\n__device__ inline void put(int* at) {\n\t/* é */ *at = 1;\n}\n"
PROGRAM = """\
// Zähler: 計数
#include "parts/put.h"
#include <width.h>
__global__ void fill(int* values) { put(values + threadIdx.x); }
int main() {
  int* values;
  cudaMalloc(&values, sizeof(values));
  fill<< <1, WIDTH>> >(values);
  cudaFree(values);
}
"""
HOSTILE = "a b,c'd\"e $(touch ran)`touch ran`é"


def has_source_checks() -> bool:
    return (Path(WARPGRIND).resolve().parent.parent / "lib/warpgrind/warpgrind-source").exists()


@needs("clang", has_source_checks())
class Lint(ToolTest):
    def lint(self, *arguments: str) -> Run:
        done = self.call(WARPGRIND, "lint", "--json", "report.json", *arguments, check=False)
        return Run(done.returncode, done.stdout, done.stderr, self.read_json("report.json"))

    def test_each_wrong_size_is_named(self) -> None:
        source = HERE / "source/wrong_sizes.cu"
        lines = enumerate(source.read_text().splitlines(), 1)
        expected = {number: match[1] for number, line in lines if (match := re.search("// expect: (.*)", line))}
        run = self.lint(str(source))
        said = {f["location"]["line"]: f"{f['message']} {f['label']} {f['help']}" for f in run.report["findings"]}
        self.assertEqual(sorted(said), sorted(expected))
        for number, words in expected.items():
            self.assertIn(words, said[number])

    def test_right_sizes_are_silent(self) -> None:
        run = self.lint(str(HERE / "source/right_sizes.cu"))
        self.assertEqual((run.verdict, run.kinds, run.report["checks_skipped"]), ((0, "clean"), [], []))

    def test_the_headers_that_nvcc_includes_by_itself_are_there(self) -> None:
        (self.folder / "bare.cu").write_text("int main() { return isfinite(1.0f) + clock() + time(0); }\n")
        run = self.lint("bare.cu")
        self.assertEqual((run.status, run.report["checks_skipped"]), (0, []))

    def test_a_macro_may_share_its_name_with_a_word_of_clangs_headers(self) -> None:
        (self.folder / "sized.cu").write_text("__global__ void k(int* o) { int w[N] = {}; *o = w[Width(2)]; }\n")
        run = self.lint("sized.cu", "-DN=4", "-DWidth(x)=2*x", "-DHeight")
        self.assertEqual((run.kinds, run.report["checks_skipped"]), (["out-of-bounds"], []))

    def test_macros_are_set_as_nvcc_sets_them(self) -> None:
        (self.folder / "set.cu").write_text(
            '#if BARE != 1 || !(EQUAL) || defined GONE || !_OWN\n#error "unset"\n#endif\n'
        )
        run = self.lint("set.cu", "-DBARE", "-DEQUAL=2==2", "-DGONE", "-UGONE", "-D_OWN")
        self.assertEqual((run.verdict, run.report["checks_skipped"]), ((0, "clean"), []))

    def test_a_macro_that_breaks_cudas_headers_is_an_error(self) -> None:
        (self.folder / "typed.cu").write_text("T value;\n")
        run = self.lint("typed.cu", "-DT=float")
        self.assertEqual((run.status, set(run.kinds)), (1, {"compile-error"}))

    def test_what_only_clang_refuses_is_no_error(self) -> None:
        (self.folder / "clang.cu").write_text("#ifdef __clang__\n#error only for nvcc\n#endif\nint main() {}\n")
        run = self.lint("clang.cu")
        self.assertEqual((run.status, run.report["checks_skipped"]), (0, ["part of the source checks"]))
        self.assertIn("only for nvcc", run.stderr)

    def test_what_nvcc_refuses_too_is_explained(self) -> None:
        (self.folder / "old.cu").write_text("int main() { cudaThreadExit(); }\n")
        run = self.lint("old.cu")
        self.assertEqual((run.status, run.kinds), (1, ["compile-error"]))
        self.assertIn("cudaDeviceReset", run.report["findings"][0]["help"])


class WithoutClang(ToolTest):
    def test_the_summary_says_so(self) -> None:
        built = Path(WARPGRIND).resolve().parent.parent
        moved = self.folder / "moved here, é"
        shutil.copytree(built / "bin", moved / "bin")
        shutil.copytree(built / "lib", moved / "lib", symlinks=True, ignore=shutil.ignore_patterns("warpgrind-source"))
        (self.folder / "empty.cu").write_text("int main() { return cudaFree(nullptr); }\n")
        done = self.call(str(moved / "bin/warpgrind"), "run", "--json", "report.json", "empty.cu")
        self.assertEqual(self.read_json("report.json")["checks_skipped"], ["source checks"])
        self.assertIn("the source checks did not run", done.stderr)
        self.assertEqual(self.call(str(moved / "bin/warpgrind"), "lint", "empty.cu", check=False).returncode, 125)


class Files(ToolTest):
    def save(self, folder: str, name: str, encoding: str = "utf-8", newline: str = "\n") -> None:
        texts = {name: PROGRAM, "parts/put.h": HEADER, "include/width.h": "#define WIDTH 4\n"}
        for path, text in texts.items():
            file = self.folder / folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding=encoding, errors="replace", newline=newline)

    def assert_same_findings(self, folder: str, name: str, letter: str = "é") -> Run:
        source = self.folder / folder / name
        saved = source.read_bytes()
        run = self.check(f"{folder}/{name}", f"-I{folder}/include")
        places = [(f["kind"], *map(f["location"].get, ("file", "line", "text"))) for f in run.report["findings"]]
        expected = [
            ("suspicious-size", f"{folder}/{name}", 7, "  cudaMalloc(&values, sizeof(values));"),
            ("out-of-bounds", f"{folder}/parts/put.h", 3, f"\t/* {letter} */ *at = 1;"),
        ]
        self.assertEqual(places, expected[0 if has_source_checks() else 1 :], run.stderr)
        self.assertEqual(run.report["findings"][-1]["stack"][1]["file"], f"{folder}/{name}")
        self.assertEqual(source.read_bytes(), saved)
        return run

    def test_encodings(self) -> None:
        for encoding in ("utf-8-sig", "utf-16", "latin-1"):
            with self.subTest(encoding):
                self.save(encoding, "program.cu", encoding, "\r\n")
                self.assert_same_findings(encoding, "program.cu", "\ufffd" if encoding == "latin-1" else "é")

    def test_wide_text_with_no_mark_is_named(self) -> None:
        self.save("unmarked", "program.cu", "utf-16-le")
        run = self.check("unmarked/program.cu", "-Iunmarked/include")
        self.assertEqual(run.kinds, ["compile-error"])
        self.assertIn("UTF-16", run.report["findings"][0]["message"])

    def test_cuda_under_another_ending(self) -> None:
        for name in ("program.c", "program.CU"):
            with self.subTest(name):
                self.save("endings", name)
                self.assertIn(f"{name} was compiled as CUDA", self.assert_same_findings("endings", name).stderr)

    def test_a_name_is_only_a_name(self) -> None:
        self.save(HOSTILE, f"{HOSTILE}.cu")
        self.assert_same_findings(HOSTILE, f"{HOSTILE}.cu")
        self.assertEqual(list(self.folder.rglob("ran")), [])

    def test_a_name_may_be_no_utf8(self) -> None:
        self.save("\udcdcbung", "gr\udcf6\udcdfe.cu")
        overrun = self.check("\udcdcbung/gr\udcf6\udcdfe.cu", "-I\udcdcbung/include").report["findings"][-1]
        self.assertEqual(overrun["location"]["file"], "\ufffdbung/parts/put.h")
        self.assertEqual(overrun["related"][0]["location"]["text"], "  cudaMalloc(&values, sizeof(values));")

    def test_a_name_is_no_option(self) -> None:
        (self.folder / "main.cu").write_text("int other();\nint main() { return other() + cudaFree(nullptr); }\n")
        (self.folder / "-D$(touch ran)\n\\.cu").write_text("int other() { return 7; }\n")
        self.assertEqual(self.check("main.cu", "-D$(touch ran)\n\\.cu").verdict, (7, "clean"))
        self.assertEqual(list(self.folder.rglob("ran")), [])

    def test_names_under_warpgrind_nvcc(self) -> None:
        folder = self.folder / f"nvcc {HOSTILE}"
        self.save(folder.name, f"{HOSTILE}.cu")
        (folder / "plain.cu").write_text("int plain;\n")
        nvcc = ("env", "-C", str(folder), WARPGRIND, "nvcc", "-I", str(folder / "include"))
        self.call(*nvcc, "-c", f"{HOSTILE}.cu", "plain.cu", "-MD")
        self.call(*nvcc, f"{HOSTILE}.o", "plain.o", "-o", HOSTILE)
        self.call(*nvcc, "-ptx", f"{HOSTILE}.cu")
        made = {HOSTILE + ending for ending in ("", ".cu", ".o", ".d", ".ptx")} | {"plain.cu", "plain.o", "plain.d"}
        self.assertEqual(set(os.listdir(folder)), made | {"include", "parts"})
        self.assertNotIn("warpgrind-", (folder / f"{HOSTILE}.d").read_text())
        self.assertEqual(self.check(str(folder / HOSTILE)).kinds, ["suspicious-size", "out-of-bounds"])


if __name__ == "__main__":
    main()
