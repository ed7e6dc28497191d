"""How often 95% intervals hold the exact value: `python -m bench.coverage [--method bootstrap]`.

Scores are normal with unit variance, and 1.5 higher for positives. The predictor is the exact
posterior, and selects a row whose probability is at least the base rate. A missing interval
counts as a miss.
"""

import argparse
import math
import warnings
from typing import Any

import numpy as np
from scipy.stats import norm
from tqdm import tqdm

import poprisk as pr

METRICS = ("roc_auc", "average_precision", "cross_entropy", "brier_score", "f1")
DESIGNS = ("plain", "weighted", "clustered")
SETTINGS = ((2000, 0.3), (2000, 0.02), (100, 0.3))  # rows and base rate
SHIFT = 1.5
CLUSTER_SIZE = 10
CORRELATION = 0.3


def exact_values(base_rate: float) -> dict[str, float]:
    population = pr.MixturePopulation([norm(0), norm(SHIFT)], base_rate)
    posterior, sweep = population.posterior, population.sweep()
    return {
        "roc_auc": sweep.auc(),
        "average_precision": sweep.average_precision(),
        "cross_entropy": population.risk(posterior, "cross_entropy"),
        "brier_score": population.risk(posterior, "brier_score"),
        "f1": population.confusion(posterior, threshold=base_rate).f1,
    }


def draw(rng: np.random.Generator, design: str, rows: int, base_rate: float) -> dict[str, Any]:
    """A sample. Rows of a cluster share part of what decides their labels, and their scores."""
    sample: dict[str, Any] = {}
    latent = rng.standard_normal((2, rows))
    if design == "weighted":
        sample["weights"] = rng.lognormal(0, 0.5, rows)
    elif design == "clustered":
        clusters = sample["clusters"] = np.arange(rows) // CLUSTER_SIZE
        shared = rng.standard_normal((2, clusters[-1] + 1))[:, clusters]
        latent = math.sqrt(CORRELATION) * shared + math.sqrt(1 - CORRELATION) * latent
    y = latent[0] < norm.ppf(base_rate)
    x = latent[1] + SHIFT * y
    odds = base_rate / (1 - base_rate) * np.exp(SHIFT * (x - SHIFT / 2))
    return sample | {"y": y, "probs": odds / (1 + odds)}


def coverage(
    design: str, rows: int, base_rate: float, samples: int, method: Any = "analytic"
) -> dict[str, float]:
    """The share of samples whose interval holds the exact value, by metric."""
    exact, hits = exact_values(base_rate), dict.fromkeys(METRICS, 0)
    rng = np.random.default_rng([DESIGNS.index(design), rows, round(100 * base_rate)])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pr.UndefinedMetricWarning)
        for seed in tqdm(range(samples), design, leave=False, disable=None):
            sample = draw(rng, design, rows, base_rate)
            for name in METRICS:
                options = {"threshold": base_rate} if name == "f1" else {}
                found = pr.estimate(name, **sample, **options, method=method, seed=seed)
                hits[name] += found.low <= exact[name] <= found.high
    return {name: count / samples for name, count in hits.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=4000)
    parser.add_argument("--method", choices=("analytic", "bootstrap"), default="analytic")
    arguments = parser.parse_args()
    print("| rows | positives | sample |", " | ".join(f"`{name}`" for name in METRICS), "|")
    print("|---" * (3 + len(METRICS)) + "|")
    for rows, base_rate in SETTINGS:
        for design in DESIGNS:
            shares = coverage(design, rows, base_rate, arguments.samples, arguments.method)
            cells = " | ".join(f"{100 * share:.1f}" for share in shares.values())
            print(f"| {rows:,} | {base_rate:.0%} | {design} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
