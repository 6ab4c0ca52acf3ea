"""What build tools rely on when `warpgrind nvcc` stands in for nvcc, and what must not switch a check off."""

import json
import os
import shutil
from unittest import mock

from support import HERE, WARPGRIND, ToolTest, main, needs

# Its size is wrong, which only the source checks see where COUNT is 1.
WRONG_SIZE = """#include "count.h"
__global__ void fill(int* values) { values[threadIdx.x] = 1; }
int main() {
  int* values;
  cudaMalloc(&values, sizeof(values));
  fill<<<1, COUNT>>>(values);
  cudaFree(values);
}
"""
HOST_WRONG_SIZE = """#include <cuda_runtime.h>
int main() {
  int* values;
  cudaMalloc(&values, sizeof(values));
  cudaFree(values);
}
"""
HOST_OVERRUN = """#include <cstring>
int main(int count, char**) {
  char* bytes = new char[5];
  bytes[4 + count] = 1;
  memset(bytes, 0, 8 + count);
  delete[] bytes;
  return cudaDeviceSynchronize();
}
"""
LARGE_TILES = """template <int N> __device__ float far(int i) {
  __shared__ float other[N];
  other[i] = i;
  __syncthreads();
  return other[N - 1 - i];
}
template <int N> __global__ void tiles(float* out) {
  __shared__ float tile[N];
  tile[threadIdx.x] = far<N>(threadIdx.x);
  __syncthreads();
  *out = tile[N - 1 - threadIdx.x];
}
int main() { tiles<FLOATS><<<1, 1>>>(nullptr); }
"""


class BuildToolTest(ToolTest):
    def setUp(self) -> None:
        for name, text in {"size.cu": WRONG_SIZE, "count.h": "#define COUNT 1\n", "host.cu": HOST_OVERRUN}.items():
            self.write(name, text)

    def write(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)


class Dependencies(BuildToolTest):
    def test_make_rebuilds_a_program_whose_header_changed(self) -> None:
        self.write("other part.cu", '#include "other.h"\n')
        self.write("other.h", "")
        self.write("Makefile", "app: size.cu\n\twarpgrind nvcc -MMD -MP size.cu other*.cu -o app\n-include app.d\n")
        self.call("make")
        self.assertEqual(self.call("make", "--question", check=False).returncode, 0)
        for header in ("count.h", str(self.folder / "other.h"), "other part.cu"):
            self.assertEqual(self.call("make", "--question", "--what-if", header, check=False).returncode, 1, header)
        self.assertNotIn("stdio.h", (self.folder / "app.d").read_text())
        (self.folder / "other.h").unlink()
        self.assertEqual(self.call("make", "--question", check=False).returncode, 1)

    def test_the_rule_has_the_chosen_file_and_target(self) -> None:
        self.call(WARPGRIND, "nvcc", "--generate-dependencies-with-compile", "-MF", "a b.d", "-MT", "goal", "size.cu")
        rule = (self.folder / "a b.d").read_text()
        self.assertRegex(rule, r"^goal : \\\n +size.cu \\\n(.*\n)+ +count.h")
        self.assertNotIn(self.environment["TMPDIR"], rule)


class Environment(BuildToolTest):
    def test_nvccs_variables_count_as_flags(self) -> None:
        self.write("count.h", "")
        appended = "-DCOUNT=3 -arch=sm_80 -cudart=static -Xcompiler=-fno-sanitize=address,-g0 -Xlinker=-s"
        with mock.patch.dict(self.environment, NVCC_APPEND_FLAGS=appended, NVCC_PREPEND_FLAGS="-dopt=on -dlto"):
            self.assertIn("out-of-bounds", self.check("size.cu").kinds)
            lines = [finding["location"]["line"] for finding in self.check("host.cu").report["findings"]]
        self.assertEqual(lines, [4, 5])

    def test_sanitizer_options_switch_nothing_off(self) -> None:
        self.call(WARPGRIND, "nvcc", "host.cu", "-Xcompiler=--param,asan-instrument-writes=0", "-o", "host")
        options = "ASAN_OPTIONS=poison_heap=0:poison_partial=0:replace_intrin=0:allow_user_poisoning=0"
        self.assertEqual(self.check("env", options, "./host").kinds, ["host-memory-error"] * 2)
        self.assertIn("found 2 errors", self.call("env", options, WARPGRIND, "run", "./host", check=False).stderr)


class Assembler(BuildToolTest):
    def test_more_static_shared_memory_than_nvcc_allows(self) -> None:
        self.write("tiles.cu", LARGE_TILES)
        for flags in (["-c", "-o", "tiles.o"], ["-c"], ["-o", "tiles"]):
            done = self.call(WARPGRIND, "nvcc", "tiles.cu", "-DFLOATS=6145", *flags, check=False)
            self.assertNotEqual(done.returncode, 0)
            self.assertIn("too much shared data", done.stderr)
            self.assertEqual([path.name for path in self.folder.glob("tiles*")], ["tiles.cu"])
        self.call(WARPGRIND, "nvcc", "tiles.cu", "-DFLOATS=6144", "-c")


class Flags(BuildToolTest):
    def test_nvccs_flags_with_values(self) -> None:
        self.write("count.h", "#define COUNT 3\n")
        flags = (
            "-time times.csv -opt-info inline -m 64 -ftz true -prec-div false -diag-suppress 177,550 -jtd 50 "
            "-frandom-seed a.b -ftemplate-depth 900 -split-compile 2 -sanitize memcheck -e fill -Ofc max "
            "-arbin /usr/bin/ar -brief-diag true -device-stack-protector true -restrict -ewp -res-usage -pg"
        )
        self.assertIn("out-of-bounds", self.check("size.cu", *flags.split()).kinds)

    def test_flags_that_are_refused_are_named(self) -> None:
        for flag in ("-fdevice-syntax-only", "-run", "-dryrun", "-ptx", "--save=x", "--xml", "--require-cuda-init=no"):
            run = self.check("size.cu", flag)
            self.assertEqual(run.verdict, (125, "not-checked"), flag)
            self.assertIn(f"`{flag.split('=')[0]}", run.stderr)

    def test_compute_sanitizers_options_that_ask_for_what_happens_anyway(self) -> None:
        options = "--show-backtrace no --report-api-errors=all --force-blocking-launches --racecheck-report all"
        self.assertEqual(self.check(*options.split(), "host.cu").kinds, ["host-memory-error"] * 2)


@needs("clang", (os.path.exists(os.path.dirname(WARPGRIND) + "/../lib/warpgrind/warpgrind-source")))
class SourceChecks(BuildToolTest):
    def test_a_later_run_reports_them_from_any_folder(self) -> None:
        self.write("sub/size.cu", WRONG_SIZE)
        self.write("sub/count.h", "#define COUNT 3\n")
        built = self.call("sh", "-c", "cd sub && warpgrind nvcc -MD -c size.cu && warpgrind nvcc size.o -o size")
        self.assertIn("[suspicious-size]", built.stderr)
        self.assertNotIn(self.environment["TMPDIR"], (self.folder / "sub/size.d").read_text())
        run = self.check("sh", "-c", "sub/size; sub/size")
        self.assertEqual((run.kinds, run.report["checks_skipped"]), (["suspicious-size", "out-of-bounds"], []))
        self.assertEqual(run.report["findings"][0]["location"]["file"], "sub/size.cu")
        self.assertIn("the likely cause is the size at size.cu:5", run.stderr)

    def test_a_source_for_the_host_compiler(self) -> None:
        self.write("size.cpp", HOST_WRONG_SIZE)
        self.call(WARPGRIND, "c++", "-std=gnu++17", "-Wall", "-isystem", self.cuda_headers(), "size.cpp", "-o", "size")
        self.assertEqual(self.check("./size").kinds, ["suspicious-size"])

    def test_a_compile_error_is_explained_after_nvccs_words(self) -> None:
        self.write("bad.cu", "int twice(int x) { return 2 * x; }\n__global__ void k(int* p) { *p = twice(1); }\n")
        done = self.call(WARPGRIND, "nvcc", "-c", "bad.cu", check=False)
        self.assertNotEqual(done.returncode, 0)
        self.assertRegex(done.stderr, r"(?s)^bad.cu\(2\): error.*error\[compile-error\].*help: .*__device__")

    def test_lint_takes_a_compilation_database(self) -> None:
        self.write("size.cpp", HOST_WRONG_SIZE)
        self.write("plain.cpp", "#include <absent.h>\n")
        self.write("build/flags.rsp", "-I..")
        commands = {
            "size.cu": {"command": "ccache nvcc --options-file flags.rsp -DX=1 -MD -MF x.d -x cu -c ../size.cu -o x.o"},
            "size.cpp": {"arguments": ["g++", "-Wall", f"-isystem{self.cuda_headers()}", "-c", "../size.cpp"]},
            "plain.cpp": {"command": "g++ -c ../plain.cpp"},
        }
        entries = [{"directory": str(self.folder / "build"), "file": f"../{n}", **c} for n, c in commands.items()]
        self.write("build/compile_commands.json", "\ufeff" + json.dumps(entries))
        for only, files in (([], ["size.cu", "size.cpp"]), (["size.cpp"], ["size.cpp"])):
            self.call(WARPGRIND, "lint", "--json", "out.json", "build/compile_commands.json", *only, check=False)
            report = self.read_json("out.json")
            self.assertEqual([finding["location"]["file"] for finding in report["findings"]], files)
            self.assertEqual(report["checks_skipped"], [])
        self.assertEqual(len(list((self.folder / "build").iterdir())), 2)
        self.write("build/compile_commands.json", "{}")
        self.assertIn(
            "is no compilation database",
            self.call(WARPGRIND, "lint", "build/compile_commands.json", check=False).stderr,
        )


class OtherSystems(ToolTest):
    def assert_checked(self, program: str) -> None:
        self.assertEqual(self.check(program, "9").kinds, ["out-of-bounds"])
        self.assertEqual(self.check(program, "8").verdict, (0, "clean"))

    def test_findcuda(self) -> None:
        shutil.copytree(HERE / "project", self.folder / "old")
        self.call(WARPGRIND, "cmake", "-S", "old/findcuda", "-B", "old/build")
        self.call("cmake", "--build", "old/build")
        self.assert_checked("old/build/app")

    def test_meson(self) -> None:
        shutil.copytree(HERE / "project", self.folder / "source")
        self.call(WARPGRIND, "meson", "setup", "checked", "source")
        self.call("meson", "compile", "-C", "checked")
        self.assert_checked("checked/app")


if __name__ == "__main__":
    main()
