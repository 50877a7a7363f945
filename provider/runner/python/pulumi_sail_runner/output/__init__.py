"""What a command prints: without secrets, and within a bounded size."""
