"""Drafts from sources, and their promotion to pages."""
