"""The lint step that keeps each folder of src/ to its layer."""

import sys

from support import ROOT, ToolTest, main


class Layers(ToolTest):
    def complaint_about(self, source: str, header: str) -> str:
        tree = self.folder / f"{source} {header}".replace("/", "-")
        for path, text in ((source, f"#include {header}\n"), (header.strip('"'), "")):
            if not path.startswith("<"):
                (tree / path).parent.mkdir(parents=True, exist_ok=True)
                (tree / path).write_text(text)
        done = self.call(sys.executable, str(ROOT / "scripts/check_includes.py"), str(tree), check=False)
        self.assertEqual(done.returncode, 1 if done.stderr else 0)
        return done.stderr

    def test_includes_that_point_down_pass(self) -> None:
        allowed = [("core/a.cpp", '"checks/b.h"'), ("cpu/ops/a.h", '"cpu/ir/b.h"'), ("api/a.h", "<cuda_runtime_api.h>")]
        for source, header in allowed:
            self.assertEqual(self.complaint_about(source, header), "")

    def test_all_others_are_named(self) -> None:
        forbidden = [
            ("model/a.h", '"core/b.h"'),
            ("race/a.h", '"cpu/b.h"'),
            ("core/a.h", '"gpu/b.h"'),
            ("report/a.h", '"ptx/b.h"'),
            ("cpu/machine/a.h", '"cpu/ops/b.h"'),
            ("cpu/machine/a.h", '"cpu/ir/b.h"'),
            ("gpu/instrument/a.h", '"gpu/b.h"'),
            ("core/a.h", "<driver_types.h>"),
        ]
        for source, header in forbidden:
            self.assertRegex(self.complaint_about(source, header), f"src/{source}: .*{header[1:-1]}")


if __name__ == "__main__":
    main()
