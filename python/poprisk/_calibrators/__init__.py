"""Fitting curves to predictions: the calibration line, and calibrators that repair them."""

from poprisk._calibrators.calibrator import Calibrator
from poprisk._calibrators.fit import fit_calibrator
from poprisk._calibrators.line import CalibrationLine
from poprisk._calibrators.slope import calibration_line

__all__ = ["CalibrationLine", "Calibrator", "calibration_line", "fit_calibrator"]
