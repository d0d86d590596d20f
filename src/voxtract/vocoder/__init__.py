"""From speech to a source and a filter, and back (Burrows 1996, section 3.7)."""
