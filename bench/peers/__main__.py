"""Times poprisk's public calls side by side with other libraries.

A missed target is reported, but only an error or a disagreement makes the exit status 1.
"""

import argparse
import sys
import traceback

from .agreement import DisagreementError
from .case import Case, MemoryCase
from .machine import describe_machine
from .page import write_section
from .peak_memory import measure_memory
from .speed import SpeedResult, measure_speed, run_once
from .tables import Result, markdown_tables, progress_line
from .topics import Topic, load_topic, topic_names


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.peers", description=__doc__)
    parser.add_argument(
        "-k",
        dest="filters",
        metavar="SUBSTRING",
        nargs="+",
        action="append",
        default=[],
        help="run the cases whose 'job [size]' holds all of these, ignoring case and commas; "
        "repeat -k to add more cases",
    )
    parser.add_argument(
        "--topic", action="append", choices=topic_names(), help="may be repeated; default: all"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="only check that the sides agree")
    mode.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    arguments = parser.parse_args()
    if arguments.write and arguments.filters:
        parser.error("--write replaces a whole table: select with --topic, not -k")
    return arguments


def check_case(case: Case | MemoryCase) -> None:
    if isinstance(case, MemoryCase):
        case.setup(*case.size).call()
        print(f"{'runs':9}{case.name}", flush=True)
    else:
        peers = run_once(case.setup(*case.size))
        print(f"{'agrees':9}{case.name}: {'; '.join(peers)}", flush=True)


def measure_case(case: Case | MemoryCase) -> Result:
    result = measure_memory(case) if isinstance(case, MemoryCase) else measure_speed(case)
    print(progress_line(result), flush=True)
    return result


def run_topic(topic: Topic, *, check: bool, write: bool) -> bool:
    """Returns whether every case ran and agreed. One that fails does not stop the others."""
    print(f"\n{topic.title}", flush=True)
    results = []
    failures = 0
    for case in topic.cases:
        try:
            if check:
                check_case(case)
            else:
                results.append(measure_case(case))
        except Exception as error:
            failures += 1
            print(f"{'FAILED':9}{case.name}: {error}", flush=True)
            if not isinstance(error, DisagreementError):
                traceback.print_exc()
    if results:
        timed = [result for result in results if isinstance(result, SpeedResult)]
        machine = describe_machine(peer for result in timed for peer in result.peer_seconds)
        met = sum(result.met for result in results)
        summary = f"{met} of {len(topic.cases)} targets met. {machine}"
        print(summary)
        if write and failures:
            print("The table is left as it was, because a case failed.")
        elif write:
            write_section(topic, f"{markdown_tables(results)}\n\n{summary}")
    return not failures


def main() -> None:
    arguments = parse_arguments()
    topics = [load_topic(name, arguments.filters) for name in arguments.topic or topic_names()]
    outcomes = [
        run_topic(topic, check=arguments.check, write=arguments.write)
        for topic in topics
        if topic.cases
    ]
    if not outcomes:
        sys.exit("No case matches.")
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
