"""`--fix`, and code as it is pasted from the web: the patch applies, and the patched program is right."""

import subprocess

from test_source import has_source_checks

from support import WARPGRIND, ToolTest, main, needs

RIGHT = """\
#include <cstdio>
#define N 4
__global__ void add(int* values) {
  __shared__ int before[N];
  if (threadIdx.x < N && values) before[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] += before[0];
  if (threadIdx.x == 0) printf("%lu %lu\\n", sizeof(int), sizeof(long));
}
int main() {
  int host[N] = {1, 2, 3, 4}, *values;
  cudaMalloc(&values, N * sizeof(int));
  cudaMemcpy(values, host, N * sizeof(int), cudaMemcpyHostToDevice);
  add<<<1, N>>>(values);
  cudaDeviceSynchronize();
  cudaMemcpy(host, values, N * sizeof(int), cudaMemcpyDeviceToHost);
  printf("%d's “sum”\\n", host[3]);
  cudaFree(values);
}
"""


def spoiled(*changes: tuple[str, str]) -> str:
    text = RIGHT
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    return text


def numbered(text: str, pattern: str) -> str:
    return "".join(pattern.format(n, line) for n, line in enumerate(text.splitlines(True), 1))


UNDERSCORES = (("__global__ void", "void global"), ("__shared__", "shared"), ("__syncthreads", "syncthreads"))
ENTITIES = (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ('"', "&quot;"))
QUOTES = (('"%lu %lu\\n"', "“%lu %lu\\n”"), ("  add", "\u00a0\u00a0add"))


class FixTest(ToolTest):
    def assert_mended(self, text: str, name: str = "program.cu", apply: tuple[str, ...] = ("git", "apply")) -> str:
        source = self.folder / name
        source.parent.mkdir(exist_ok=True)
        source.write_bytes(text.encode())
        command = [WARPGRIND, "run", "--fix", "--json=report.json", "--sarif=report.sarif", name]
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, check=False)
        self.assertEqual(source.read_bytes(), text.encode())
        edits = sum(len(finding.get("fixes", [])) for finding in self.read_json("report.json")["findings"])
        fixes = [
            fix for result in self.read_json("report.sarif")["runs"][0]["results"] for fix in result.get("fixes", [])
        ]
        self.assertEqual(sum(len(change["replacements"]) for fix in fixes for change in fix["artifactChanges"]), edits)
        self.assertTrue(done.stdout.startswith(b"--- "), done.stderr.decode())
        (self.folder / "fix.patch").write_bytes(done.stdout)
        self.call(*apply, "fix.patch")
        run = self.check(name)
        self.assertEqual((run.kinds, run.stdout), ([], "4 8\n5's “sum”\n"), done.stdout.decode() + run.stderr)
        return done.stderr.decode()


class Pasted(FixTest):
    def test_each_sort_of_damage(self) -> None:
        damaged = {
            "underscores": spoiled(*UNDERSCORES),
            "**global**": spoiled(("__global__", "**global**"), ("__shared__", "_shared_")),
            "lost its `#`": spoiled(("#", "")),
            "lost its header": spoiled((" <cstdio>", "")),
            "HTML": spoiled(*ENTITIES),
            "curly quote": spoiled(*QUOTES),
            "number": numbered(RIGHT, "{:2}. {}"),
            "listing": numbered("\n" * 19, "{}{}") + RIGHT,
        }
        for cause, text in damaged.items():
            with self.subTest(cause):
                self.assertIn(cause, self.assert_mended(text))

    def test_all_at_once(self) -> None:
        told = self.assert_mended(numbered(spoiled(*UNDERSCORES, *QUOTES, ("#", ""), *ENTITIES), "{} {}"))
        for cause in ("__global__", "__shared__", "__syncthreads", "`#`", "&lt;", "curly quote", "number"):
            self.assertIn(cause, told)
        self.assertNotIn("expected a", told)

    def test_lost_launch_sizes_are_named_and_not_guessed(self) -> None:
        (self.folder / "launch.cu").write_text(spoiled(("<<<1, N>>>", "<<>>")))
        (finding,) = self.check("launch.cu").report["findings"]
        self.assertIn("lost its sizes", finding["message"])
        self.assertNotIn("fixes", finding)

    def test_the_programs_own_names_are_left_alone(self) -> None:
        (self.folder / "own.cu").write_text(
            "struct device { int shared; };\nvoid syncthreads() {}\n"
            "int main() {\n  device host;\n  int global = 1, lt = 2;\n  syncthreads();\n  return global &lt;\n"
            "  oops;\n}\n"
        )
        (finding,) = self.check("own.cu").report["findings"]
        self.assertIn("oops", finding["message"])


class Repairs(FixTest):
    def test_conversions_directions_and_removed_names(self) -> None:
        self.assert_mended(spoiled(("%lu", "%zu")))
        self.assert_mended(spoiled(("DeviceToHost", "HostToDevice")))
        self.assert_mended(spoiled(("HostToDevice", "DeviceToHost")))
        self.assert_mended(spoiled(("cudaDeviceSync", "cudaThreadSync")))

    def test_files_as_they_are_saved(self) -> None:
        text = "\ufeff" + spoiled(("#", ""), *UNDERSCORES).replace("\n", "\r\n").rstrip()
        self.assert_mended(text, "my folder/größe.cu")
        self.assert_mended(text, "my folder/größe.cu", ("patch", "--binary", "-p1", "-i"))

    def test_swapped_pointers_get_no_patch(self) -> None:
        (self.folder / "swapped.cu").write_text(spoiled(("(host, values, N", "(values, host, N")))
        run = self.check("--fix", "swapped.cu")
        self.assertEqual((run.kinds, run.stdout), (["copy-direction"], ""))
        self.assertIn("swap the two pointers", run.stderr)


@needs("clang", has_source_checks())
class Sizes(FixTest):
    def test_wrong_sizes(self) -> None:
        self.assert_mended(spoiled(("(&values, N * sizeof(int))", "(&values, N)")))
        self.assert_mended(spoiled(("(&values, N * sizeof(int))", "(&values, N * sizeof(values))")))
        self.assert_mended(spoiled(("values, N * sizeof(int), cudaMemcpyD", "values, sizeof(values), cudaMemcpyD")))

    def test_a_main_with_no_type_is_checked(self) -> None:
        self.assert_mended(spoiled(("int main", "main"), ("(&values, N * sizeof(int))", "(&values, N)")))


if __name__ == "__main__":
    main()
