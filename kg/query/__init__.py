"""Query execution, parameter binding and result formats."""
