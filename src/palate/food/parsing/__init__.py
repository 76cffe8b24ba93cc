"""The stages of `food.ingredients.parse_ingredient`: tags, layout, quantities and names."""
