"""Fit a model, then evaluate it in one call: `python quickstart.py [picture.png]`."""

import sys

from sklearn.datasets import load_diabetes
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_predict

import poprisk as pr

x, progression = load_diabetes(return_X_y=True)
y = progression > 150  # did the disease progress fast?
probs = cross_val_predict(LinearDiscriminantAnalysis(), x, y, method="predict_proba")

report = pr.evaluate(y, probs=probs)
print(report)
report.plot().savefig(sys.argv[1] if len(sys.argv) > 1 else "quickstart.png", dpi=120)
