"""Populations: exact risks, optimal predictors, and the distance between the two."""

from poprisk._populations.approximate import Approximate
from poprisk._populations.discrete import DiscretePopulation
from poprisk._populations.empirical import empirical_risk
from poprisk._populations.fitting import fit_linear
from poprisk._populations.linear import LinearModel
from poprisk._populations.mixture import MixturePopulation
from poprisk._populations.regression import RegressionPopulation

__all__ = [
    "Approximate",
    "DiscretePopulation",
    "LinearModel",
    "MixturePopulation",
    "RegressionPopulation",
    "empirical_risk",
    "fit_linear",
]
