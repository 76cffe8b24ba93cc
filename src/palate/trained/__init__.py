"""A trained model as it is stored: its catalogue, its factors and its folder."""
