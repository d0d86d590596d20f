"""Making speech."""
