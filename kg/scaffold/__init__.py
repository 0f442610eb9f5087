"""The files that `kg init` writes, and the brief for agents."""
