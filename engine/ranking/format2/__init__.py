"""Serves the rankers that `answerpin train` wrote in format 2. Their weights rely on every feature here as it is."""
