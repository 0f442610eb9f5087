"""RDF terms, documents and query files, independent of any wiki."""
