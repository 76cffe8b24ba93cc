"""The search behind `palate tune`."""
