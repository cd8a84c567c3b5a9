"""Iftikhar (2019): best-answer prediction."""
