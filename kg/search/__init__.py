"""Full-text search and reading lists."""
