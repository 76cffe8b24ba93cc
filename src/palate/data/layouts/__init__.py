"""The layouts that people have, each turned into sheets in our terms."""
