"""Tables as people make them: from files and frames to clean columns."""
