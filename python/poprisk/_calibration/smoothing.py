"""The smooth calibration error of Błasiok and Nakkiran, from residuals on a fine grid."""

import numpy as np

from poprisk._types import Array

GRID = 8192
_FREQUENCIES = np.pi * np.arange(GRID)
_VANISHED = 9.0  # bandwidth times frequency beyond which a Gaussian leaves less than rounding


def smooth_error(residuals: Array, weight: float) -> float:
    """The bandwidth at which the smoothed residuals' mean size equals that bandwidth.

    `residuals` holds the weighted sum of `p - y` in each of `GRID` uniform bins.
    """
    from scipy.fft import dct, idct
    from scipy.optimize import brentq

    # A Gaussian kernel that is reflected at 0 and 1 scales each term of a cosine series.
    series = dct(residuals / weight)

    def excess(bandwidth: float) -> float:
        scaled = _FREQUENCIES * bandwidth
        kept = np.searchsorted(scaled, _VANISHED)
        smoothed = idct(series[:kept] * np.exp(-0.5 * scaled[:kept] ** 2), n=GRID)
        return min(float(np.abs(smoothed).sum()), 1.0) - bandwidth

    return float(brentq(excess, 0.0, 1.0, xtol=1e-16, rtol=1e-10))
