"""Times the public calls side by side with other libraries: `python -m bench.peers --help`."""
