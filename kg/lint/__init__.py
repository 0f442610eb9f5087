"""Lint rules, their runner and their output formats."""
