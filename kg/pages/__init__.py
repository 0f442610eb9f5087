"""Page discovery, parsing into Page records, and link resolution. Independent of RDF."""
