"""How a report looks in a terminal and in a notebook."""
