"""`%load_ext warpgrind` gives a notebook the cell magic `%%warpgrind`, which checks a cell of CUDA C++."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any


def check_cell(line: str, cell: str) -> None:
    """Checks the cell as `warpgrind run OPTIONS cell.cu FLAGS` would. Write `%%warpgrind OPTIONS`, or
    `%%warpgrind OPTIONS cell.cu FLAGS` where the compiler needs flags."""
    words = shlex.split(line)
    words += [] if "cell.cu" in words else ["cell.cu"]
    tool = shutil.which("warpgrind", path=os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")]))
    if tool is None:
        raise FileNotFoundError("the command `warpgrind` is not on the PATH")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "cell.cu")
        # The first line stands for the magic, so that lines count as in the cell.
        source.write_text("\n" + cell, encoding="utf-8")
        command = [tool, "run", "--color=always", *(str(source) if word == source.name else word for word in words)]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    for stream, output in ((sys.stdout, done.stdout), (sys.stderr, done.stderr)):
        # Reports name a file by its relative path where that is inside the current folder.
        text = output.decode(errors="replace").replace(folder + os.sep, "")
        stream.write(text.replace(os.path.relpath(folder) + os.sep, ""))


def load_ipython_extension(shell: Any) -> None:
    shell.register_magic_function(check_cell, "cell", "warpgrind")
