"""The review queue: which pages to check next, and why."""
