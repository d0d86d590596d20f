"""What is known of speech sounds."""
