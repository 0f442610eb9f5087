"""The wiki at a commit, and what differs between two states of it."""
