"""Querying and publishing to a SPARQL server."""
