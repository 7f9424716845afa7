"""Tables of scores, TREC files, labelled sets and lists of queries."""
