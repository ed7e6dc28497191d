"""Measuring calibration: its error, its curve, what it costs, and that of Gaussian forecasts."""

from poprisk._calibration.decomposition import Decomposition, decompose
from poprisk._calibration.diagram import Reliability, reliability
from poprisk._calibration.error import calibration_error
from poprisk._calibration.gaussian import GaussianCalibration, gaussian_calibration

__all__ = [
    "Decomposition",
    "GaussianCalibration",
    "Reliability",
    "calibration_error",
    "decompose",
    "gaussian_calibration",
    "reliability",
]
