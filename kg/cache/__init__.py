"""The incremental cache of compiled pages and triples."""
