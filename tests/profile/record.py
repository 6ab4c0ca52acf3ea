#!/usr/bin/env python3
"""Prints recorded.txt: what Nsight Compute counts for each access pattern. It needs a GPU, nvcc and ncu."""

import csv
import random
import subprocess
import tempfile
from pathlib import Path

METRICS = [
    "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
]


def shapes():
    for stride in (0, 1, 2, 3, 4, 8, 17, 32, 33):
        yield [lane * stride for lane in range(32)]
    for n in (2, 4, 8, 16):
        yield [lane // n for lane in range(32)]
        yield [lane % n for lane in range(32)]
        yield [lane // n * 32 for lane in range(32)]
        yield [lane % n * 32 + lane // n for lane in range(32)]
        yield [lane if lane < n else -1 for lane in range(32)]
        yield [lane if lane % n == 0 else -1 for lane in range(32)]
    yield [lane + 1 for lane in range(32)]
    yield [31 - lane for lane in range(32)]
    yield [lane if lane >= 16 else -1 for lane in range(32)]
    yield [0 if lane == 9 else -1 for lane in range(32)]
    yield [lane // 4 * 2 + lane % 2 for lane in range(32)]
    yield [lane // 8 * 4 + lane % 4 for lane in range(32)]
    yield [lane // 2 if lane < 16 else lane for lane in range(32)]
    yield [lane // 2 if lane < 16 else lane // 4 * 2 + lane % 2 for lane in range(32)]
    yield [(lane + 1) // 2 for lane in range(32)]
    yield [lane // 4 * 2 + (lane % 4 in (1, 2)) for lane in range(32)]
    chance = random.Random(1)
    for spread in (2, 8, 40, 2000):
        for share in (1, 0.4, 0.15):
            picks = [chance.randrange(spread) if chance.random() < share else -1 for _ in range(31)] + [1]
            yield picks
            yield [picks[lane | 1] for lane in range(32)]


def main():
    lines = [" ".join(map(str, [width, *shape])) for width in (1, 2, 4, 8, 16) for shape in shapes()]
    lines = [line for number, line in enumerate(lines) if int(line.split()[0]) > 2 or number % 4 == 0]
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/patterns"
        subprocess.run(["nvcc", "-arch=native", Path(__file__).with_name("patterns.cu"), "-o", program], check=True)
        command = ["ncu", "--csv", "--page=raw", "--clock-control=none", "--metrics", ",".join(METRICS), program]
        output = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=True).stdout
    rows = list(csv.DictReader(line for line in output.splitlines() if line.startswith('"')))[1:]
    print("# Width, each lane's element; requests and sectors of the load and the store; wavefronts of both.")
    print(f"# Counted by Nsight Compute on an {rows[0]['device__attribute_display_name']}.")
    for line, row in zip(lines, rows, strict=True):
        print(line, *(row[metric] for metric in METRICS))


if __name__ == "__main__":
    main()
