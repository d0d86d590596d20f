"""Recurrent classifiers, and how they use context (Burrows 1996, chapter 5)."""
