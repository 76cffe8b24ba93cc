"""Nutrients estimated from ingredient lines."""
