"""Mistakes with the trainers of trl."""
