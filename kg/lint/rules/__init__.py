"""The lint rules that are written in Python."""
