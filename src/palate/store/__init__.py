"""What arrives after training: feedback, added and retired recipes, and restrictions."""
