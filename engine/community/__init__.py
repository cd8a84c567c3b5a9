"""Adapt the base ranker to one community. docs/learning.md explains how."""
