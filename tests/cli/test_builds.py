"""Unchanged projects, built the ways that people build them."""

import shutil
from pathlib import Path
from unittest import mock

from support import HERE, WARPGRIND, Run, ToolTest, main


class Builds(ToolTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        shutil.copytree(HERE / "project", cls.folder, dirs_exist_ok=True)

    def assert_overrun(self, run: Run) -> None:
        self.assertEqual((run.verdict, run.kinds), ((1, "errors"), ["out-of-bounds"]), run.stderr)
        finding = run.report["findings"][0]
        self.assertEqual((finding["location"]["file"], finding["location"]["line"]), ("fill.cu", 3))
        self.assertIn("d_cells", finding["message"])

    def test_cmake_and_ctest(self) -> None:
        memcheck = (f"-DMEMORYCHECK_COMMAND={WARPGRIND}", "-DMEMORYCHECK_TYPE=CudaSanitizer")
        self.call(WARPGRIND, "cmake", "-S", ".", "-B", "build", "-DCMAKE_BUILD_TYPE=Release", *memcheck)
        self.call("cmake", "--build", "build")
        run = self.check("ctest", "--test-dir", "build", "-j2")
        self.assert_overrun(run)
        self.assertRegex(run.stdout, r"100% tests passed.* out of 3")
        self.assertEqual(run.report["processes"], 3)
        self.assertRegex(run.stderr, r"in the process `.*/app 9`")

        done = self.call("ctest", "--test-dir", "build", "-T", "memcheck", check=False)
        self.assertRegex(done.stdout, r"Memory checking results:\nOut of bounds - 1\n")

    def test_make(self) -> None:
        self.call("make", "NVCC=warpgrind nvcc", "CXX=warpgrind c++", "app", "app_by_cxx")
        for program in ("./app", "./app_by_cxx"):
            self.assert_overrun(self.check(program, "9"))
            self.assertEqual(self.call(program, "8").stdout, "21\n")

    def test_several_sources_with_flags_and_arguments(self) -> None:
        self.assert_overrun(self.check("fill.cu", "value.cu", "main.cpp", "-rdc=true", "-arch=sm_90", "--", "9"))

    def test_a_toolkit_reached_through_a_script_and_links(self) -> None:
        nvcc = shutil.which("nvcc")
        headers = Path(self.cuda_headers())
        prefix = self.folder / "prefix"
        (prefix / "bin").mkdir(parents=True)
        (prefix / "include").mkdir()
        for header in headers.iterdir():
            (prefix / "include" / header.name).symlink_to(header)
        (prefix / "bin/nvcc").write_text(f'#!/bin/sh\nexec {nvcc} "$@"\n')
        (prefix / "bin/nvcc").chmod(0o700)
        with mock.patch.dict(self.environment, WARPGRIND_NVCC=str(prefix / "bin/nvcc")):
            self.assert_overrun(self.check("fill.cu", "value.cu", "main.cpp", "-rdc=true", "-arch=sm_90", "--", "9"))

    def test_the_cache_spares_the_compiler_until_a_header_changes(self) -> None:
        spy = self.folder / "spy"
        spy.write_text(f'#!/bin/sh\necho >> calls\nexec {shutil.which("nvcc")} "$@"\n')
        spy.chmod(0o700)
        (self.folder / "answer.cu").write_text('#include "answer.h"\nint main() { return ANSWER; }\n')

        def status_and_calls() -> tuple[int, bool]:
            (self.folder / "calls").unlink(missing_ok=True)
            done = self.call("env", f"WARPGRIND_NVCC={spy}", WARPGRIND, "run", "answer.cu", check=False)
            return done.returncode, (self.folder / "calls").exists()

        for answer in (3, 4):
            (self.folder / "answer.h").write_text(f"#define ANSWER {answer}\n")
            self.assertEqual(status_and_calls(), (answer, True))
            self.assertEqual(status_and_calls(), (answer, False))


if __name__ == "__main__":
    main()
