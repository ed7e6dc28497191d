"""A test that separates ill from healthy well is still mostly wrong about a rare illness."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import norm

import poprisk as pr

clinic = pr.MixturePopulation({"healthy": norm(0), "ill": norm(2.5)}, base_rates=0.5)
town = clinic.with_base_rates(0.02)


def better_match(x):
    """Pick the class that makes the reading likelier, whatever its base rate."""
    return clinic.likelihood_ratio(x) >= 1


for name, pop in (("clinic", clinic), ("town", town)):
    counts = pop.confusion(better_match)
    print(
        f"{name}: recall {counts.recall:.1%}, precision {counts.precision:.1%}, "
        f"errors {pop.risk(better_match, 'zero_one'):.1%} (best {pop.bayes_risk('zero_one'):.1%})"
    )

figure, (left, right) = plt.subplots(1, 2, figsize=(10.5, 4), layout="constrained")
town.plot(left)
left.axvline(1.25, color="black", linestyle="--", linewidth=1)
left.text(1.35, 0.25, "the better match\nis 'ill' from here on")
left.set_title("At a base rate of 2%, most alarms are false")

rates = np.geomspace(1e-4, 0.5, 25)
towns = [clinic.with_base_rates(rate) for rate in rates]
right.loglog(rates, [pop.risk(better_match, "zero_one") for pop in towns], label="better match")
right.loglog(rates, [pop.bayes_risk("zero_one") for pop in towns], label="Bayes predictor")
right.set(xlabel="base rate", ylabel="error rate", title="The cost of ignoring the base rate")
right.spines[["top", "right"]].set_visible(False)
right.legend(frameon=False)

path = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
figure.savefig(path / "base_rate_fallacy.png" if path.is_dir() else path, dpi=120)
