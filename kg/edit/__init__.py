"""The only code that writes to pages."""
