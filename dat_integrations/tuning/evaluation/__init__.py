"""Whether the judge pays: the methods and the report of `dat eval`."""
