"""Finding recordings and running a job over many."""
