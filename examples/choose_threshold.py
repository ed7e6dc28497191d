"""Pick a fraud threshold by cost, and see what it becomes when fraud is ten times rarer."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import poprisk as pr

BASE_RATE = 0.02
COSTS = pr.Costs(fp=5, fn=200, tp=5)  # a review costs 5, and a missed fraud 200


def payments(rows: int, base_rate: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Outcomes, and the forecasts of a model that is calibrated at `BASE_RATE`."""
    rng = np.random.default_rng(seed)
    fraud = rng.random(rows) < base_rate
    evidence = rng.normal(2.5 * fraud)
    return fraud, pr.sigmoid(2.5 * evidence - 2.5**2 / 2 + np.log(BASE_RATE / (1 - BASE_RATE)))


def show(title: str, counts: pr.Confusion) -> None:
    print(
        f"  {title:<30} threshold {counts.threshold:.4f}  recall {counts.recall:.2f}  "
        f"precision {counts.precision:.2f}  cost per payment {counts.risk(COSTS):.3f}"
    )


y, probs = payments(200_000, BASE_RATE, seed=0)
today = pr.sweep(y, probs=probs)
rare = today.with_base_rate(today.base_rate / 10)
tuned, retuned = today.best(COSTS).threshold, rare.best(COSTS).threshold

# A threshold flatters the rows that chose it, so each is judged on new ones.
print(f"At a base rate of {BASE_RATE:.1%}:")
y, probs = payments(500_000, BASE_RATE, seed=1)
show("the default", pr.confusion(y, probs=probs))
show("tuned on the sweep", pr.confusion(y, probs=probs, threshold=tuned))
show("from the costs alone", pr.confusion(y, probs=probs, costs=COSTS))

print(f"At a base rate of {BASE_RATE / 10:.1%}:")
y, probs = payments(500_000, BASE_RATE / 10, seed=2)
show("the old threshold", pr.confusion(y, probs=probs, threshold=tuned))
show("tuned with with_base_rate", pr.confusion(y, probs=probs, threshold=retuned))
corrected = pr.shift_base_rates(probs=probs, old=BASE_RATE, new=BASE_RATE / 10)
show("costs, on corrected forecasts", pr.confusion(y, probs=corrected, costs=COSTS))

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
for label, sweep in {"Today": today, "Ten times rarer": rare}.items():
    sweep.plot(left, "cost", costs=COSTS, label=label)
    sweep.plot(right, "precision_recall", label=label)
left.set(xscale="log", xlim=(1e-3, 1), ylim=(0, 4.5))
target = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
figure.savefig(target / "choose_threshold.png" if target.is_dir() else target, dpi=120)
