"""Advice fits what the source already does, and a fault in a library is told at the user's call."""

from typing import Any

from support import HERE, ToolTest, main

FILL = """\
__global__ void fill(float* out, int n) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  {}
}}
int main() {{
  float* d;
  int n = 64;
  cudaMalloc(&d, {});
  fill<<<2, 64>>>(d, n);
  cudaDeviceReset();
}}
"""
MATRIX = """\
__global__ void fill(float* out, int rows, int columns) {{
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if ({}) out[y * columns + x] = 1;
}}
int main() {{
  float *d, host[20 * 44], sum = 0;
  cudaMalloc(&d, sizeof host);
  fill<<<dim3({}), dim3(8, 8)>>>(d, 20, 44);
  cudaMemcpy(host, d, sizeof host, cudaMemcpyDeviceToHost);
  for (float value : host) sum += value;
  cudaFree(d);
  return sum == 0;
}}
"""
LIBRARY = """\
namespace lib {
template <class T> struct buffer {
  T* p;
  explicit buffer(int n) { cudaMalloc(&p, n * sizeof(T)); }
  ~buffer() { cudaFree(p); }
};
template <class T> __global__ void fill_kernel(T* p, int n) { if (threadIdx.x < n) p[threadIdx.x] = 0; }
template <class T> void fill(T* p, int n) { fill_kernel<<<1, 128>>>(p, n); }
}
"""


class Advice(ToolTest):
    def only_finding(self, text: str, *flags: str) -> Any:
        (self.folder / "program.cu").write_text(text)
        run = self.check("program.cu", *flags)
        self.assertEqual(len(run.kinds), 1, run.stderr)
        return run.report["findings"][0]

    def test_an_overrun_is_told_by_its_guard(self) -> None:
        helps = {
            ("out[i] = 1;", "n * sizeof(float)"): "guard with `if (i < n)`",
            ("if (i <= n) out[i] = 1;", "n * sizeof(float)"): "write `i < n`",
            ("if (i > n) return;\n  out[i] = 1;", "n * sizeof(float)"): "write `i >= n`",
            ("if (i < n) out[i] = 1;", "n / 2 * sizeof(float)"): "the limit `n` is more than the 32 elements",
        }
        for parts, words in helps.items():
            with self.subTest(parts):
                self.assertIn(words, self.only_finding(FILL.format(*parts))["help"])

    def test_unwritten_results_are_told_by_row_and_column(self) -> None:
        guard = "x < columns && y < rows"
        told = {
            (guard, "3, 6"): ("columns 24 to 43", "swap the grid's `x` and `y`, to `dim3(6, 3)`"),
            (guard, "5, 2"): ("rows 16 to 19 and columns 40 to 43", "round the grid up, to `dim3(6, 3)`"),
            (guard, "6, 2"): ("rows 16 to 19", "round the grid up, to `dim3(6, 3)`"),
            ("x && y && x < columns - 1 && y < rows - 1", "6, 3"): (
                "row 0, row 19, column 0 and column 43",
                "write every",
            ),
        }
        for parts, (note, words) in told.items():
            with self.subTest(parts):
                finding = self.only_finding(MATRIX.format(*parts))
                self.assertIn(f"20 rows of 44 columns, {note} never", finding["notes"][0])
                self.assertIn(words, finding["help"])

    def test_inner_indices(self) -> None:
        source = HERE / "source/indices.cu"
        marked = [n for n, line in enumerate(source.read_text().splitlines(), 1) if line.endswith("// expect")]
        run = self.check(str(source))
        found = sorted((finding["location"]["line"], finding["kind"]) for finding in run.report["findings"])
        self.assertEqual(found, [(line, "out-of-bounds") for line in marked], run.stderr)

    def test_a_header_library_is_told_at_its_call(self) -> None:
        ways = {
            "vendor": ('"each.cuh"', "program.cu"),
            "mgpu": ("<each.cuh>", "program.cu"),
            "own": ('"each.cuh"', "own/each.cuh"),
        }
        for folder, (include, file) in ways.items():
            with self.subTest(folder):
                (self.folder / folder).mkdir()
                (self.folder / folder / "each.cuh").write_text(LIBRARY)
                text = (
                    f"#include {include}\nint main() {{\n  lib::buffer<int> data(100);\n  lib::fill(data.p, 101);\n}}\n"
                )
                finding = self.only_finding(text, f"-I{folder}")
                self.assertEqual(finding["location"]["file"], file)
                self.assertIn("`data[100]`", finding["message"])

    def test_a_buffer_of_a_wrapper_has_the_users_name(self) -> None:
        finding = self.only_finding(
            "struct Matrix {\n  float* cells;\n  void resize(int n) { cudaMalloc(&cells, n * sizeof(float)); }\n};\n"
            "int main() {\n  Matrix weights;\n  weights.resize(4);\n}\n"
        )
        self.assertIn("`weights.cells`", finding["message"])

    def test_cub(self) -> None:
        finding = self.only_finding(
            "#include <cub/device/device_radix_sort.cuh>\n#include <vector>\nint main() {\n"
            "  std::vector<unsigned> host(20000);\n  for (int i = 0; i < 20000; i++) host[i] = i * 2654435761u >> 8;\n"
            "  unsigned* keys;\n  void* scratch = nullptr;\n  size_t bytes = 0;\n"
            "  cudaMalloc(&keys, 20000 * sizeof(int));\n"
            "  cudaMemcpy(keys, host.data(), 20000 * sizeof(int), cudaMemcpyHostToDevice);\n"
            "  cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, keys, 20000, 0, 24);\n"
            "  cudaMalloc(&scratch, bytes);\n"
            "  cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, keys, 20000, 0, 24);\n  cudaDeviceReset();\n}\n"
        )
        self.assertEqual(
            finding["message"], "the input and the output of `cub::DeviceRadixSort::SortKeys` overlap in `keys`"
        )
        block = (
            "#include <cub/block/block_reduce.cuh>\nusing Reduce = cub::BlockReduce<int, 128>;\n"
            "__global__ void add(int* total) {{\n  __shared__ Reduce::TempStorage shared;\n  {} scratch = shared;\n"
            "  int sum = Reduce(scratch).Sum(1);\n  if (threadIdx.x == 0) *total = sum;\n}}\n"
            "int main() {{\n  int* total, result;\n  cudaMalloc(&total, 4);\n  add<<<1, {}>>>(total);\n"
            "  cudaMemcpy(&result, total, 4, cudaMemcpyDeviceToHost);\n  cudaFree(total);\n}}\n"
        )
        self.assertIn(
            "declared for 128 threads, but the block has 64", self.only_finding(block.format("auto&", 64))["help"]
        )
        self.assertIn("`auto& scratch`", self.only_finding(block.format("auto", 128))["help"])

    def test_an_asm_output_that_is_not_always_set(self) -> None:
        body = (
            'int flag = 0;\n  asm("{ .reg .pred p; setp.gt.s32 p, %1, 9; @p mov.s32 %0, 1; }" : "=r"(flag) : "r"(i));\n'
        )
        finding = self.only_finding(FILL.format(body + "  if (flag && i < n) out[i] = 1;", "n * sizeof(float)"))
        self.assertIn('`"+r"(flag)`', finding["help"])
        self.assertIn(4, [related["location"]["line"] for related in finding["related"]])

    def test_a_wide_access_that_straddles_the_end(self) -> None:
        finding = self.only_finding(FILL.format("if (i < 2) ((float4*)out)[i] = {};", "6 * sizeof(float)"))
        self.assertIn("`d[4]` to `d[7]`, but `d` holds 6 elements", finding["label"])
        self.assertIn("give `d` 8 elements", finding["help"])

    def test_an_array_of_no_elements_holds_no_bytes(self) -> None:
        text = (
            "int main() {{\n  char result[{}], *d;\n  cudaMalloc(&d, 8);\n  cudaMemset(d, 0, 8);\n"
            "  cudaMemcpy(result, d, 8, cudaMemcpyDefault);\n  cudaFree(d);\n}}\n"
        )
        self.assertIn("holds 0 bytes", self.only_finding(text.format(0))["message"])
        self.assertIn("holds 1 byte", self.only_finding(text.format(1))["message"])

    def test_a_bad_argument_is_shown_with_those_that_would_do(self) -> None:
        finding = self.only_finding(
            "int main() {\n  cudaStream_t s;\n  cudaStreamCreateWithFlags(&s, 6);\n  cudaStreamSynchronize(s);\n}\n"
        )
        self.assertIn("the flags 0x6, and takes only `cudaStreamNonBlocking` (1)", finding["message"])

    def test_identical_findings_on_one_line_fold(self) -> None:
        finding = self.only_finding(
            FILL.format('if (i == 0) { printf("%zu", sizeof i); printf("%zu %zu", sizeof i, sizeof n); }', "4").join(
                ("#include <cstdio>\n", "")
            )
        )
        self.assertEqual(len(finding["fixes"]), 3)

    def test_event_times_are_not_a_gpus(self) -> None:
        (self.folder / "times.cu").write_text(
            "int main() {\n  cudaEvent_t e;\n  float ms;\n  cudaEventCreate(&e);\n  cudaEventRecord(e);\n"
            "  cudaEventSynchronize(e);\n  for (int i = 0; i < 3; i++) cudaEventElapsedTime(&ms, e, e);\n}\n"
        )
        self.assertEqual(self.check("times.cu").stderr.count("say nothing about a GPU"), 1)


if __name__ == "__main__":
    main()
