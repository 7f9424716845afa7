"""The method itself, free of any framework."""
