"""A full evaluation in one call, and the report that holds it."""

from poprisk._reports.evaluation import evaluate
from poprisk._reports.report import Report

__all__ = ["Report", "evaluate"]
