"""The tables and figures of the two papers, remade with voxtract."""
