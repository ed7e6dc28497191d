"""Benchmarks of poprisk."""
