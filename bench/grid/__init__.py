"""Random cases that nobody tuned to, beside their fastest peers: `python -m bench.grid --help`."""
