"""Children that need no server, and the files that they index."""
