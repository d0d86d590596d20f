"""Speed and memory of every command and function, beside the peers on the same files."""
