"""Times random cases, over every function that has a fair peer, and lists the worst first.

A missed target is reported, but only an error or a disagreement makes the exit status 1.
"""

import argparse
import os
import random
import sys
import warnings

from .draw import Draw

_THREAD_VARIABLES = ("OMP", "MKL", "OPENBLAS", "RAYON")
_AVX2 = {
    "POPRISK_ISA": "avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "ATEN_CPU_CAPABILITY": "avx2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.grid", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0)
    add("--draws", type=int, default=200)
    add("--max-values", type=float, default=3e7, help="rows x classes; default: 3e7")
    add("-k", dest="functions", action="append", help="a function, or else part of its name")
    add("--only", metavar="ID", nargs="+", help="rerun these cases, and time them thoroughly")
    add("--set", metavar="DIMENSION=VALUE", nargs="+", default=[], help="such as rows=1e6")
    add("--threads", type=int, help="confine every side to this many cores")
    add("--avx2", action="store_true", help="hold poprisk, NumPy, PyTorch and JAX to AVX2")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--check", action="store_true", help="only check that the sides agree")
    mode("--write", action="store_true", help="update docs/benchmarks.md")
    mode("--loop", metavar="SECONDS", type=float, help="only loop poprisk's side, for a profiler")
    arguments = parser.parse_args()
    if arguments.write and (arguments.functions or arguments.only or arguments.set):
        parser.error("--write replaces the whole table, so it takes no -k, --only or --set")
    if arguments.loop and not arguments.only:
        parser.error("--loop needs --only")
    return arguments


def limit_machine(arguments: argparse.Namespace) -> None:
    """Libraries read these limits as they are imported, so nothing is imported before."""
    if arguments.threads:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
        names = ["POLARS_MAX_THREADS", *(f"{name}_NUM_THREADS" for name in _THREAD_VARIABLES)]
        os.environ.update(dict.fromkeys(names, str(arguments.threads)))
    if arguments.avx2:
        os.environ.update(_AVX2)


def choose_draws(arguments: argparse.Namespace) -> list[Draw]:
    from .jobs import select_jobs

    pinned = dict(setting.split("=", 1) for setting in arguments.set)
    if arguments.only:
        return [Draw.from_id(text, pinned) for text in arguments.only]
    # Dealt from a shuffled deck, so that a run of a hundred draws misses no function.
    deck = [
        name for name, job in select_jobs(arguments.functions).items() for _ in range(job.share)
    ]
    if not deck:
        sys.exit("No function with a peer matches.")
    random.Random(arguments.seed).shuffle(deck)
    return [
        Draw(deck[index % len(deck)], arguments.seed, index, int(arguments.max_values), pinned)
        for index in range(arguments.draws)
    ]


def main() -> None:
    arguments = parse_arguments()
    limit_machine(arguments)

    from ..peers.page import write_section
    from ..peers.timing import THOROUGH
    from ..peers.topics import Topic
    from . import summary
    from .runner import QUICK, loop_case, run_case

    warnings.simplefilter("ignore")
    pace = None if arguments.check else THOROUGH if arguments.only else QUICK
    outcomes = []
    for draw in choose_draws(arguments):
        if arguments.loop:
            loop_case(draw, arguments.loop)
        else:
            outcomes.append(run_case(draw, pace))
            print(*summary.outcome_lines(outcomes[-1]), sep="\n", flush=True)

    timed = summary.worst_first(outcomes)
    if timed and not arguments.only:
        print("\nWorst first", *(summary.timed_line(*case) for case in timed), sep="\n")
        print(summary.verdict(timed))
    failed = [outcome.draw.id for outcome in outcomes if outcome.problems]
    if failed:
        print(f"\nA side failed or disagreed in {len(failed)} cases: {' '.join(failed)}")
    if timed and arguments.write:
        command = " ".join(["python -m bench.grid", *(a for a in sys.argv[1:] if a != "--write")])
        note = f" In {len(failed)} cases a side failed or disagreed." if failed else ""
        body = f"{summary.function_table(timed)}\n\n`{command}`: {summary.verdict(timed)}{note}"
        write_section(Topic("grid", "Random cases", ()), body)
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
