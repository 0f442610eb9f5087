"""The Dreamer: scans that find insights across ideas and pages."""
