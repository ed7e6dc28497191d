"""Fast, exact evaluation of predictors."""

from importlib import import_module
from typing import TYPE_CHECKING

from poprisk import _runtime
from poprisk._losses import (
    accuracy,
    binary_cross_entropy,
    binary_cross_entropy_grad,
    brier_score,
    cross_entropy,
    cross_entropy_grad,
    crps,
    entropy,
    gaussian_nll,
    gaussian_nll_grad,
    kl_divergence,
    squared_error,
)
from poprisk._runtime import runtime_info, set_threads
from poprisk._thresholds import (
    ActionCounts,
    Confusion,
    Costs,
    MulticlassConfusion,
    Sweep,
    average_precision,
    confusion,
    roc_auc,
    shift_base_rates,
    sweep,
)
from poprisk._transforms import log_softmax, logsumexp, sigmoid, softmax
from poprisk._undefined import UndefinedMetricWarning

__version__ = "0.1.0"

# These load on first use, which keeps the import quick.
_LAZY = {
    "_calibration": (
        "Decomposition",
        "GaussianCalibration",
        "Reliability",
        "calibration_error",
        "decompose",
        "gaussian_calibration",
        "reliability",
    ),
    "_calibration_tests": (
        "CalibrationTest",
        "GroupCalibration",
        "calibration_test",
        "group_calibration",
    ),
    "_calibrators": ("CalibrationLine", "Calibrator", "calibration_line", "fit_calibrator"),
    "_populations": (
        "Approximate",
        "DiscretePopulation",
        "LinearModel",
        "MixturePopulation",
        "RegressionPopulation",
        "empirical_risk",
        "fit_linear",
    ),
    "_reports": ("Report", "evaluate"),
    "_streaming": ("Accumulator",),
    "_uncertainty": ("Comparison", "Estimate", "compare", "estimate"),
}

if TYPE_CHECKING:
    from poprisk._calibration import (
        Decomposition,
        GaussianCalibration,
        Reliability,
        calibration_error,
        decompose,
        gaussian_calibration,
        reliability,
    )
    from poprisk._calibration_tests import (
        CalibrationTest,
        GroupCalibration,
        calibration_test,
        group_calibration,
    )
    from poprisk._calibrators import CalibrationLine, Calibrator, calibration_line, fit_calibrator
    from poprisk._populations import (
        Approximate,
        DiscretePopulation,
        LinearModel,
        MixturePopulation,
        RegressionPopulation,
        empirical_risk,
        fit_linear,
    )
    from poprisk._reports import Report, evaluate
    from poprisk._streaming import Accumulator
    from poprisk._uncertainty import Comparison, Estimate, compare, estimate
else:

    def __getattr__(name: str) -> object:
        for package, names in _LAZY.items():
            if name in names:
                value = globals()[name] = getattr(import_module(f"poprisk.{package}"), name)
                return value
        raise AttributeError(f"module 'poprisk' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Accumulator",
    "ActionCounts",
    "Approximate",
    "CalibrationLine",
    "CalibrationTest",
    "Calibrator",
    "Comparison",
    "Confusion",
    "Costs",
    "Decomposition",
    "DiscretePopulation",
    "Estimate",
    "GaussianCalibration",
    "GroupCalibration",
    "LinearModel",
    "MixturePopulation",
    "MulticlassConfusion",
    "RegressionPopulation",
    "Reliability",
    "Report",
    "Sweep",
    "UndefinedMetricWarning",
    "accuracy",
    "average_precision",
    "binary_cross_entropy",
    "binary_cross_entropy_grad",
    "brier_score",
    "calibration_error",
    "calibration_line",
    "calibration_test",
    "compare",
    "confusion",
    "cross_entropy",
    "cross_entropy_grad",
    "crps",
    "decompose",
    "empirical_risk",
    "entropy",
    "estimate",
    "evaluate",
    "fit_calibrator",
    "fit_linear",
    "gaussian_calibration",
    "gaussian_nll",
    "gaussian_nll_grad",
    "group_calibration",
    "kl_divergence",
    "log_softmax",
    "logsumexp",
    "reliability",
    "roc_auc",
    "runtime_info",
    "set_threads",
    "shift_base_rates",
    "sigmoid",
    "softmax",
    "squared_error",
    "sweep",
]

_runtime.configure()
