"""The Idea Store: records, velocity, review and trust tiers."""
