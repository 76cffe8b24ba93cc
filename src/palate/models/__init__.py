"""Graph operators, layers, losses, the trainer, and the models built from them."""
