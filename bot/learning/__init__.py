"""Retraining a community's model, and choosing which model serves."""
