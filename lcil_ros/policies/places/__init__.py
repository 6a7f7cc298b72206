"""Going to places: a contrastive critic, its actor, and a graph of stored observations."""
