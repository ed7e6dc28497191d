"""Recalibrate an overconfident model on held-out rows, and draw it before and after."""

import json
import sys

import matplotlib.pyplot as plt
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

import poprisk as pr

# Naive Bayes counts each redundant feature as fresh evidence, so it is far too sure.
x, y = make_classification(15_000, n_informative=4, n_redundant=14, class_sep=0.8, random_state=1)
train, held_out, test = slice(5_000), slice(5_000, 10_000), slice(10_000, None)
model = GaussianNB().fit(x[train], y[train])

calibrator = pr.fit_calibrator(
    y[held_out], logits=model.predict_log_proba(x[held_out]), method="beta"
)
print(calibrator)

# What is shipped beside the model is a few lines of JSON.
shipped = pr.Calibrator.from_dict(json.loads(json.dumps(calibrator.to_dict())))
before = model.predict_proba(x[test])
after = shipped.apply(probs=before)

figure, axes = plt.subplots(1, 2, figsize=(10, 4.6), layout="constrained")
for ax, name, probs in zip(axes, ("Before", "After"), (before, after), strict=True):
    loss = pr.cross_entropy(y[test], probs=probs)
    slope = pr.calibration_line(y[test], probs=probs).slope
    pvalue = pr.calibration_test(y[test], probs=probs).pvalue
    print(f"{name:6}  cross entropy {loss:.3f}  slope {slope:.2f}  p-value {pvalue:.2g}")
    pr.reliability(y[test], probs=probs).plot(ax)
    ax.set_title(f"{name}: cross entropy {loss:.3f}, slope {slope:.2f}")

figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "recalibrate.png", dpi=120)
