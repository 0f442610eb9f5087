"""Committing, merging and pushing a wiki."""
