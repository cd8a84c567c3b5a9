"""Hodgins (2016): question and answer quality."""
