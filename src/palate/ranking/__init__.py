"""Answering from a trained model. Nothing here imports torch or scipy."""
