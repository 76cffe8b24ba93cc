"""Vectors, exact top-k and ranking metrics, on arrays."""
