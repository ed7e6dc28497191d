"""Fitting curves to predictions: the calibration line, and calibrators that repair them."""
