"""Every job of the grid, by the name of the public function that it calls."""

from collections.abc import Sequence

from ..match import Job
from . import adapters, calibration, losses, populations, ranking, transforms, unrivalled

JOBS = {
    name: job
    for module in (transforms, losses, ranking, calibration, populations, adapters, unrivalled)
    for name, job in module.JOBS.items()
}


def select_jobs(patterns: Sequence[str] | None) -> dict[str, Job]:
    """A pattern that is a job's name selects that job; any other, the names that hold it."""
    return {
        name: job
        for name, job in JOBS.items()
        if not patterns or any(name == p if p in JOBS else p in name for p in patterns)
    }
