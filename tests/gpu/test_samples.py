"""The samples that `--device gpu` examines. Without a GPU, a CPU machine that sees as little stands in for it."""

from test_programs import HERE, marked_in

from support import Run, ToolTest, has_gpu, main, needs  # isort: skip

STUCK = """#include <cstdio>
__global__ void wait_for(volatile int* flag) { while (*flag == 0) {} }
__global__ void set(volatile int* flag) { *flag = 1; }
int main(int count, char**) {
  int* flag;
  cudaStream_t one, other;
  cudaStreamCreate(&one), cudaStreamCreate(&other);
  cudaMalloc(&flag, 4), cudaMemset(flag, 0, 4);
  wait_for<<<1, 1, 0, one>>>(flag);
  if (count > 1) set<<<1, 1, 0, other>>>(flag);
  cudaFree(flag);
}
"""
FAMILY = """#include <cstdio>
__global__ void child(int* p) { p[threadIdx.x] += 5; }
__global__ void parent(int* p) { child<<<1, 4>>>(p); }
__global__ void twice(int* p) { p[threadIdx.x] *= 2; }
int main() {
  int *p, last;
  cudaMalloc(&p, 16), cudaMemset(p, 0, 16);
  parent<<<1, 1>>>(p);
  twice<<<1, 4>>>(p);
  cudaMemcpy(&last, p + 3, 4, cudaMemcpyDeviceToHost);
  printf("%d\\n", last), cudaFree(p);
}
"""
# The second launch is too large to be examined whole, and makes the first one's garbage harmless.
OVERWRITTEN = """#include <cstdio>
__global__ void garbage(int* out, const int* fresh) { out[70000] = *fresh > 0; }
__global__ void clear(int* out) { out[blockIdx.x * 256 + threadIdx.x] = 0; }
int main() {
  int *out, *fresh, value;
  cudaMalloc(&out, 4 << 20), cudaMalloc(&fresh, 8);
  garbage<<<1, 1>>>(out, fresh);
  clear<<<4096, 256>>>(out);
  cudaMemcpy(&value, out + 70000, 4, cudaMemcpyDeviceToHost);
  printf("%d\\n", value), cudaFree(out), cudaFree(fresh);
}
"""
# Few threads and few turns, but each turn is long. Only the last block races.
UNROLLED = """__global__ void stir(unsigned* out, int turns) {
  __shared__ unsigned last;
  unsigned value = threadIdx.x;
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (int step = 0; step < 200; ++step) value = value * value + step + turn;
  }
  if (threadIdx.x == 0 || blockIdx.x == gridDim.x - 1) last = value;
  __syncthreads();
  out[blockIdx.x * 64 + threadIdx.x] = last;
}
int main() {
  unsigned* out;
  cudaMalloc(&out, 4 << 16);
  stir<<<1024, 64>>>(out, TURNS);
  cudaFree(out);
}
"""


class WithoutAGpu(ToolTest):
    debug = "verify,blind"

    def sample(self, *words: str) -> Run:
        self.environment["WARPGRIND_DEBUG"] = self.debug
        return self.check("--device=gpu", *words)

    def sample_text(self, text: str, *words: str) -> Run:
        (self.folder / "program.cu").write_text(text)
        return self.sample("program.cu", *words)

    def errors_of(self, run: Run) -> set[tuple[str, int]]:
        errors = [finding for finding in run.report["findings"] if finding["severity"] == "error"]
        return {(finding["kind"], finding["location"]["line"]) for finding in errors}

    def test_textures_pointers_to_functions_and_the_heap_are_followed(self) -> None:
        run = self.sample("--sample=all", str(HERE / "followed.cu"))
        self.assertEqual(self.errors_of(run), marked_in(HERE / "followed.cu"), run.stderr)

    def test_functions_whose_address_is_not_taken_are_told_apart(self) -> None:
        run = self.sample(str(HERE / "recursions.cu"))
        self.assertEqual((run.kinds, run.stdout), ([], "3000\n"), run.stderr)

    def test_mistakes_in_large_launches(self) -> None:
        for where in ("first", "last", "every"):
            with self.subTest(where):
                run = self.sample(str(HERE / "scaled.cu"), "--", where)
                self.assertEqual(self.errors_of(run), marked_in(HERE / "scaled.cu"), run.stderr)

    def test_a_correct_program_keeps_its_output_and_the_report_counts_blocks(self) -> None:
        run = self.sample("--sample=5", str(HERE / "scaled.cu"), "--", "none")
        self.assertEqual((run.verdict, run.kinds, run.stdout), ((0, "clean"), [], "96\n"), run.stderr)
        self.assertIn("`fill_some`: 10 of 8192 blocks examined in full, from 2 of 2 launches", run.report["notes"])
        self.assertEqual(sum(g["count"] for g in run.report["gaps"] if g["reason"] == "unsampled-blocks"), 16 * 4091)

    def test_a_heavy_launch_is_not_examined_whole_but_keeps_its_ends(self) -> None:
        for turns, is_whole in {1: True, 50: False}.items():
            with self.subTest(turns):
                run = self.sample_text(UNROLLED, f"-DTURNS={turns}")
                self.assertEqual(run.kinds, ["data-race"], run.stderr)
                self.assertEqual("unsampled-blocks" not in [gap["reason"] for gap in run.report["gaps"]], is_whole)

    def test_an_abrupt_end_still_counts_blocks_and_leaks_nothing(self) -> None:
        run = self.sample_text(
            "#include <unistd.h>\n" + OVERWRITTEN.replace("cudaFree(out), cudaFree(fresh)", "_exit(0)")
        )
        self.assertEqual((run.verdict, run.kinds), ((0, "clean"), []), run.stderr)
        self.assertIn("unsampled-blocks", [gap["reason"] for gap in run.report["gaps"]])

    def test_all_blocks_give_the_findings_of_the_cpu(self) -> None:
        words = ("--device-code=optimized", str(HERE / "scaled.cu"), "--", "last")
        on_cpu = self.errors_of(self.check(*words))
        self.assertEqual(self.errors_of(self.sample("--sample=all", *words)), on_cpu)

    def test_no_sample_says_what_it_skips(self) -> None:
        run = self.sample("--sample=0", str(HERE / "scaled.cu"), "--", "none")
        self.assertLessEqual({"data-race", "deadlock"}, set(run.report["checks_skipped"]))

    def test_a_deadlock_is_not_sent_but_a_wait_that_another_stream_ends_is(self) -> None:
        self.assertEqual(self.sample_text(STUCK).kinds, ["deadlock"])
        self.assertEqual(self.sample_text(STUCK, "--", "set").verdict, (0, "clean"))

    def test_child_grids(self) -> None:
        run = self.sample_text(FAMILY, "-rdc=true")
        self.assertEqual((run.verdict, run.stdout), ((0, "clean"), "10\n"), run.stderr)

    def test_an_unseen_write_may_have_replaced_a_wrong_result(self) -> None:
        self.assertEqual(self.sample_text(OVERWRITTEN).kinds, [])
        run = self.sample_text(OVERWRITTEN.replace("clear<<<4096", "clear<<<1"))
        self.assertEqual(run.kinds, ["uninitialized-value"])


@needs("gpu", has_gpu())
class SamplesOnAGpu(WithoutAGpu):
    debug = "verify"

    def test_hopper(self) -> None:
        for name in ("bulk_copies", "warpgroup_products"):
            source = HERE.parent / "ui/instructions" / f"{name}.cu"
            run = self.sample(str(source), "-gencode=arch=compute_90a,code=sm_90a", "-lcuda", f"-I{HERE.parent}/ui")
            if "compute capability 9.0" in run.stderr:
                self.skipTest("needs a GPU of compute capability 9.0")
            self.assertEqual((run.verdict, run.stdout), ((0, "clean"), source.with_suffix(".stdout").read_text()))


if __name__ == "__main__":
    main()
