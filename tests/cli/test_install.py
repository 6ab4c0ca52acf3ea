"""`cmake --install` and `warpgrind doctor`."""

from pathlib import Path

from support import WARPGRIND, ToolTest, main


class Install(ToolTest):
    def test_a_moved_installation_works(self) -> None:
        build = Path(WARPGRIND).resolve().parent.parent
        self.call("cmake", "--install", str(build), "--prefix", "first")
        (self.folder / "first").rename(self.folder / "second")
        if (toolkit := build / "lib/warpgrind/toolkit").exists():
            (self.folder / "second/lib/warpgrind/toolkit").symlink_to(toolkit)
        for library in (self.folder / "second/lib/warpgrind").glob("*.so"):
            self.assertNotIn(str(build), self.call("readelf", "--dynamic", str(library)).stdout)
        self.assertIn(".TH WARPGRIND 1", (self.folder / "second/share/man/man1/warpgrind.1").read_text())
        said = self.call("second/bin/warpgrind", "doctor").stdout
        self.assertRegex(said, r"ok +trial run")
        self.assertTrue(said.endswith("warpgrind is ready\n"))

    def test_doctor_says_how_to_mend(self) -> None:
        done = self.call("env", "WARPGRIND_NVCC=absent", "NVCC_CCBIN=absent", WARPGRIND, "doctor", check=False)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, r"PROBLEM +compiler .*\n +help: install g\+\+")
        self.assertRegex(done.stdout, r"PROBLEM +toolkit .*\n +help: install CUDA")


if __name__ == "__main__":
    main()
