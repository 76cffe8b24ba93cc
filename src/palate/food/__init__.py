"""What a recipe is: its ingredients, its nutrients and how healthy it is."""
