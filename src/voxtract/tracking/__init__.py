"""Resonances over time."""
