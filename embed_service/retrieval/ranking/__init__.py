"""From scores to hits."""
