"""The voice source: glottal pulses and closures."""
