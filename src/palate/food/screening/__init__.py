"""How `allergens` reads lines, names and instructions."""
