"""Whether miscalibration is more than noise: overall, and group by group."""

from poprisk._calibration_tests.by_group import GroupCalibration, group_calibration
from poprisk._calibration_tests.overall import CalibrationTest, calibration_test

__all__ = ["CalibrationTest", "GroupCalibration", "calibration_test", "group_calibration"]
