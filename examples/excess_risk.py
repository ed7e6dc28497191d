"""Excess risk falls as a fit sees more samples, until the model's form holds it back."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import norm

import poprisk as pr

# With unequal spreads the true logit is quadratic in x.
pop = pr.MixturePopulation([norm(0, 1), norm(1.5, 1.4)], base_rates=0.4)
sizes = np.geomspace(100, 100_000, 7).astype(int)


def excess_risk(degree, size, seed):
    def powers(x):
        return x[:, None] ** np.arange(1, degree + 1)

    x, y = pop.sample(size, seed=seed)
    model = pr.fit_linear(y, x=powers(x))
    return pop.excess_risk(lambda x: model.logits(powers(x)), "cross_entropy", output="logits")


figure, (left, right) = plt.subplots(1, 2, figsize=(10.5, 4), layout="constrained")
pop.plot(left)
left.set_title(f"Bayes risk: {pop.bayes_risk('cross_entropy'):.4f} nats")
for degree, name in ((1, "linear logit"), (2, "quadratic logit")):
    means = [np.mean([excess_risk(degree, size, seed) for seed in range(20)]) for size in sizes]
    print(f"{name}: {means[0]:.2g} from {sizes[0]:,} samples, {means[-1]:.2g} from {sizes[-1]:,}")
    right.loglog(sizes, means, "o-", label=name)
right.loglog(sizes, 3 / (2 * sizes), "--", color="grey", label="3 parameters / 2n")
right.set(xlabel="samples", ylabel="excess cross entropy", title="Mean of 20 fits")
right.spines[["top", "right"]].set_visible(False)
right.legend(frameon=False)

path = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
figure.savefig(path / "excess_risk.png" if path.is_dir() else path, dpi=120)
