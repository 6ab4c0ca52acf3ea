"""What the benchmark scripts share."""

import math
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
REPEATS = "5"


class Timing(NamedTuple):
    best: float
    first: float
    checksum: float


Timings = dict[str, Timing]


def output_of(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def timed(*command: str) -> Timings:
    return {name: Timing(*map(float, rest)) for name, *rest in map(str.split, output_of(*command).splitlines())}


def print_table(title: str, columns: list[str], rows: dict[str, list[float]], means_from: int | None = None) -> None:
    print(f"\n{title:16}" + "".join(f"{column:>12}" for column in columns))
    for name, figures in rows.items():
        print(f"{name:16}" + "".join(f"{figure:12.2f}" for figure in figures))
    if means_from is not None and len(rows) > 1:
        measured = (
            [figure for figure in column if not math.isnan(figure)] for column in zip(*rows.values(), strict=True)
        )
        means = [geometric_mean(column) for column in measured][means_from:]
        print(f"{'geometric mean':{16 + 12 * means_from}}" + "".join(f"{mean:12.2f}" for mean in means))
    sys.stdout.flush()
