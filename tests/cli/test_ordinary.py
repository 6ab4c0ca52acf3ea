"""Programs that nvcc built in the usual way."""

from support import ToolTest, main

SOURCE = """
__global__ void clear(int* values) { values[threadIdx.x] = 0; }
int main() {
  int* values;
  cudaMalloc(&values, 4 * sizeof(int));
  clear<<<1, 5>>>(values);
  return cudaFree(values);
}
"""


class OrdinaryBinaries(ToolTest):
    def build(self, *flags: str) -> str:
        (self.folder / "clear.cu").write_text(SOURCE)
        self.call("nvcc", "clear.cu", "-o", "clear", *flags)
        return "./clear"

    def test_one_with_ptx_and_the_shared_runtime_is_checked_as_it_is(self) -> None:
        run = self.check(self.build("-cudart=shared", "-lineinfo"))
        self.assertEqual((run.status, run.kinds), (1, ["out-of-bounds"]))
        self.assertEqual(run.report["findings"][0]["location"]["line"], 2)
        self.assertIn("host accesses", " ".join(run.report["checks_skipped"]))

    def test_its_ptx_may_be_packed_either_way(self) -> None:
        for mode in ("speed", "size"):
            with self.subTest(mode):
                run = self.check(self.build("-cudart=shared", f"--compress-mode={mode}"))
                self.assertEqual(run.kinds, ["out-of-bounds"])

    def test_one_with_the_static_runtime_is_told_how_to_link(self) -> None:
        run = self.check(self.build())
        self.assertEqual(run.verdict, (125, "not-checked"))
        self.assertIn("link it with `-cudart shared`", run.stderr)

    def test_one_with_no_ptx_is_told_how_to_build(self) -> None:
        run = self.check(self.build("-cudart=shared", "-gencode=arch=compute_80,code=sm_80"))
        self.assertEqual(run.verdict, (125, "not-checked"))
        self.assertIn("build it with `-arch=sm_80`", run.stderr)


if __name__ == "__main__":
    main()
