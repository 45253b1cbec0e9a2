"""From texts to decisions: the graph that local prediction runs and an export holds."""
