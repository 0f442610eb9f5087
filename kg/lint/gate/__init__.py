"""The gate: findings that a change adds to a base commit."""
