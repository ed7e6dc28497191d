"""Run code in a fresh interpreter, and call every kernel there or here."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

import poprisk as pr


def run_python(code, *, env=None, launcher=(), check=True):
    """Run `code` with `support` importable, and without this run's own runtime settings."""
    inherited = {k: v for k, v in os.environ.items() if k not in ("POPRISK_ISA", "OMP_NUM_THREADS")}
    path = [str(Path(__file__).resolve().parents[1]), os.environ.get("PYTHONPATH")]
    done = subprocess.run(
        [*launcher, sys.executable, "-c", textwrap.dedent(code)],
        env={**inherited, "PYTHONPATH": os.pathsep.join(filter(None, path)), **(env or {})},
        capture_output=True,
        text=True,
        timeout=300,  # Only so that a deadlock fails instead of hanging.
        check=False,
    )
    assert not check or done.returncode == 0, f"exit code {done.returncode}: {done.stderr}"
    return done


def call_everything(size, dtypes=("float32", "float64")):
    """The results, by name, of every kernel on about `size` elements.

    The inputs use only exactly rounded arithmetic, so that they are the same on any CPU.
    """
    rng = np.random.default_rng(0)
    results = {}

    def call(function, *args, **options):
        result = function(*args, **options)
        if function is pr.sweep:
            result = result.thresholds, result.tp, result.fp, result.fn, result.tn
        elif function is pr.confusion:
            result = result.matrix
        for part in result if isinstance(result, tuple) else (result,):
            results[f"{dtype}-{function.__name__}-{len(results)}"] = np.asarray(part)

    for dtype in dtypes:
        for classes in (5, 100, size):
            rows = size // classes
            logits = (8 * rng.random((rows, classes)) - 4).astype(dtype)
            y, weights = rng.integers(classes, size=rows), rng.random(rows)
            target = rng.random((rows, classes))
            target /= target.sum(1, keepdims=True)
            for transform in (pr.softmax, pr.log_softmax, pr.logsumexp):
                call(transform, logits)
            call(pr.softmax, logits, axis=0)
            for loss in (pr.cross_entropy, pr.cross_entropy_grad, pr.brier_score, pr.accuracy):
                call(loss, y, logits=logits, weights=weights)
            call(pr.cross_entropy, y, probs=target)
            call(pr.cross_entropy_grad, target, logits=logits)
            call(pr.kl_divergence, target, logits=logits)
            call(pr.entropy, logits=logits)

        y = rng.integers(2, size=size)
        x, outcome = (8 * rng.random((2, size)) - 4).astype(dtype)
        p = (0.01 + 0.98 * rng.random(size)).astype(dtype)
        call(pr.sigmoid, x)
        for weights in (None, rng.random(size)):
            call(pr.binary_cross_entropy, y, logits=x, weights=weights)
            call(pr.binary_cross_entropy_grad, y, logits=x, weights=weights)
            for metric in (pr.binary_cross_entropy, pr.brier_score, pr.accuracy, pr.confusion):
                call(metric, y, probs=p, weights=weights)
            for loss in (pr.gaussian_nll, pr.gaussian_nll_grad, pr.crps):
                call(loss, outcome, mean=x, var=p, weights=weights)
            call(pr.gaussian_nll_grad, outcome, mean=x, std=2.0, weights=weights)
            call(pr.squared_error, outcome, mean=x, weights=weights)
            for metric in (pr.roc_auc, pr.average_precision, pr.sweep):
                call(metric, y, x, weights=weights)
            call(pr.sweep, y, np.round(x), weights=weights)
            call(pr.sweep, y, x, thresholds=[0.5, -1, 2], weights=weights)
    return results
