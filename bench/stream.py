"""Streams rows through a bounded accumulator, and prints the process's peak memory.

    python -m bench.stream            # 10^9 rows
    python -m bench.stream --rows 1e7

Exits with 1 if the memory or the width of the AUC's bounds is over its limit.
"""

import argparse
import math
import sys
import time
from pathlib import Path

import numpy as np

import poprisk as pr

LIMIT_BYTES = 200e6
AUC_TOLERANCE = 1e-4
POSITIVE_RATE = 0.3


def peak_bytes() -> int:
    """Linux's high-water mark. Unlike `ru_maxrss`, it is not inherited from the parent."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith("VmHWM:"))


def main() -> int:
    parser = argparse.ArgumentParser(description="Stream rows through a bounded accumulator.")
    parser.add_argument("--rows", type=float, default=1e9)
    parser.add_argument("--batch", type=float, default=1e5, help="rows per update")
    arguments = parser.parse_args()
    rows, batch = int(arguments.rows), int(arguments.batch)

    rng = np.random.default_rng(0)
    offset = np.float32(math.log(POSITIVE_RATE / (1 - POSITIVE_RATE)) - 0.5)
    accumulator = pr.Accumulator(exact=False, auc_tolerance=AUC_TOLERANCE)
    seconds = 0.0
    for start in range(0, rows, batch):
        size = min(batch, rows - start)
        y = rng.random(size, np.float32) < POSITIVE_RATE
        logits = rng.standard_normal(size, np.float32) + y + offset
        began = time.perf_counter()
        accumulator.update(y, logits=logits)
        seconds += time.perf_counter() - began
    report = accumulator.result()

    low, high = report["roc_auc"].bounds
    peak = peak_bytes()
    print(f"rows          {report.rows:,}")
    print(f"updates       {seconds:.1f} s, {1e9 * seconds / rows:.1f} ns a row")
    print(f"AUC           {low:.6f} to {high:.6f}, {high - low:.1e} apart")
    print(f"population    {(1 + math.erf(0.5)) / 2:.6f}")
    print(f"accumulator   {accumulator.nbytes / 1e6:.1f} MB")
    print(f"peak memory   {peak / 1e6:.0f} MB, Python and the final report included")
    return int(peak > LIMIT_BYTES or high - low > AUC_TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
