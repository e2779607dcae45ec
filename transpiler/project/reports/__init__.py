"""Reports of a run, for the terminal and for other tools."""
