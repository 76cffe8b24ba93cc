"""The parts that networks are built from, and their trainer. All run on arrays alone."""
