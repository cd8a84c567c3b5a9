"""Clean up history: score every unsolved thread, show the sure ones as solved, and take that back."""
