"""The best alpha for labelled queries: the report of `dat tune`."""
