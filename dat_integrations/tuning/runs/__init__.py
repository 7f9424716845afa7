"""Asking a retriever's children and its judge about many queries."""
