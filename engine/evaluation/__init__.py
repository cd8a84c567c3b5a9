"""Measure rankers and graders on labelled threads."""
