"""Fast, exact evaluation of predictors."""

from importlib import import_module
from typing import TYPE_CHECKING

from poprisk import _runtime
from poprisk._losses import *  # noqa: F403
from poprisk._runtime import runtime_info as runtime_info
from poprisk._runtime import set_threads as set_threads
from poprisk._thresholds import *  # noqa: F403
from poprisk._transforms import log_softmax as log_softmax
from poprisk._transforms import logsumexp as logsumexp
from poprisk._transforms import sigmoid as sigmoid
from poprisk._transforms import softmax as softmax
from poprisk._undefined import UndefinedMetricWarning as UndefinedMetricWarning

__version__ = "0.1.0"

_LAZY = (
    "_calibration",
    "_calibrators",
    "_calibration_tests",
    "_populations",
    "_uncertainty",
    "_reports",
    "_streaming",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib.util import find_spec

        for package in () if name.startswith("_") else _LAZY:
            if find_spec(f"poprisk.{package}"):
                module = import_module(f"poprisk.{package}")
                if name in getattr(module, "__all__", ()):
                    value = globals()[name] = getattr(module, name)
                    return value
        raise AttributeError(f"module 'poprisk' has no attribute {name!r}")


_runtime.configure()
