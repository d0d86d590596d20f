"""Scores of voxtract's commands and of their peers, against the reference values of public data sets."""
