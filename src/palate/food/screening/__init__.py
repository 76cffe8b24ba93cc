"""The parsers behind `food.allergens`, for ingredient lines, recipe names and instructions."""
