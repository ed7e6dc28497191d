"""Reports from more rows than memory holds."""

from poprisk._streaming.accumulator import Accumulator

__all__ = ["Accumulator"]
