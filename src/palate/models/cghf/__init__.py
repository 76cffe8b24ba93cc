"""CGHF: cross-view contrastive learning on graphs, for healthy food recommendation.

Numbers in brackets are the paper's equations. docs/models.md lists the departures.
"""
