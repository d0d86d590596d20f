"""Changing the pitch, timing, formants and voice quality of a recording."""
