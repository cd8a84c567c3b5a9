"""One module for each command; each exposes `command` and imports what is slow inside it."""
