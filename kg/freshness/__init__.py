"""Page dates, staleness and outdated pages."""
