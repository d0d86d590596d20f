"""The shipped networks: their inputs, their weights, and one pass over a stretch of speech."""
