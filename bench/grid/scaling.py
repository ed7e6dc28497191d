"""Time and peak memory at n and 10n rows for every function, and the cost of the import."""

import argparse
import compileall
import statistics
import subprocess
import sys
import warnings
from pathlib import Path

import poprisk

from ..peers.case import Call, as_side
from ..peers.peak_memory import peak_bytes
from ..peers.tables import milliseconds
from ..peers.timing import take_turn
from .draw import Draw
from .jobs import JOBS, select_jobs

STEEP_FACTOR = 15  # Ten, with room for a sort's logarithm and for leaving the cache.
NOISE_BYTES = 10**6  # Smaller peaks are those of the allocator and the threads' stacks.
_WARM_UP_ROWS = 1_000
_IMPORT = (
    "import sys, time, numpy; sys.path.insert(0, sys.argv[1]); start = time.perf_counter();"
    "import poprisk; print(time.perf_counter() - start)"
)


def our_call(job: str, rows: int, pinned: dict[str, str]) -> Call:
    draw = Draw(job, 0, 0, sys.maxsize, pinned | {"rows": str(rows)}, plain=True)
    return as_side(JOBS[job].match(draw).ours).call


def measure(call: Call) -> tuple[float, int]:
    """Seconds, and peak bytes with the output. Memory comes first, before any scratch is kept."""
    peak, _ = peak_bytes(call)
    first = take_turn(call)
    return min(first, *(take_turn(call) for _ in range(1 if first > 0.3 else 2))), max(peak, 0)


def scaling_line(job: str, rows: int, pinned: dict[str, str]) -> str:
    (seconds, peak), (more_seconds, higher_peak) = (
        measure(our_call(job, count, pinned)) for count in (rows, 10 * rows)
    )
    time_factor = more_seconds / seconds
    memory_factor = max(higher_peak, NOISE_BYTES) / max(peak, NOISE_BYTES)
    return (
        f"{'STEEP' if max(time_factor, memory_factor) > STEEP_FACTOR else '':7}{job:40}"
        f"time {time_factor:5.1f}x, memory {memory_factor:5.1f}x: "
        f"{milliseconds(seconds)} to {milliseconds(more_seconds)} ms, "
        f"{peak / 1e6:.1f} to {higher_peak / 1e6:.1f} MB"
    )


def import_seconds(runs: int) -> float:
    """With the bytecode compiled, as pip leaves it."""
    package = Path(poprisk.__file__).parent
    compileall.compile_dir(package, quiet=1)
    command = [sys.executable, "-c", _IMPORT, str(package.parent)]
    return statistics.median(float(subprocess.check_output(command)) for _ in range(runs))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.grid.scaling", description=__doc__)
    add = parser.add_argument
    add("--rows", type=float, default=2e6, help="n; default: 2e6")
    add("-k", dest="functions", action="append", help="a function, or else part of its name")
    add("--set", metavar="DIMENSION=VALUE", nargs="+", default=[], help="such as weights=True")
    add("--check", action="store_true", help="only check that every call runs")
    arguments = parser.parse_args()
    pinned = dict(setting.split("=", 1) for setting in arguments.set)
    warnings.simplefilter("ignore")
    failed = False
    for job in select_jobs(arguments.functions):
        try:
            our_call(job, _WARM_UP_ROWS, pinned)()  # Imports are not working memory.
            rows = int(arguments.rows)
            line = f"runs   {job}" if arguments.check else scaling_line(job, rows, pinned)
        except Exception as error:
            failed, line = True, f"FAILED {job}: {type(error).__name__}: {error}"
        print(line, flush=True)
    if not arguments.check:
        print(f"import poprisk adds {milliseconds(import_seconds(9))} ms to NumPy's import")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
