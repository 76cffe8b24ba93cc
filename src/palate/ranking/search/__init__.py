"""Search: the index of a catalogue, the reading of a query, and the order of its matches."""
