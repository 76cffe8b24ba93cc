"""Protocols, comparison, tuning, the papers' experiments and the report."""
