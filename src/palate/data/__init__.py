"""Recipes and ratings: read from files or frames, split, or simulated."""
