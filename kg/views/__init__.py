"""Page and network views for the explorer and the exports."""
