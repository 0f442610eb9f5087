"""Compiling pages to triples, inference, and the graph files."""
