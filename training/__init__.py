"""Makes the shipped weights: `python -m training --help`."""
