"""Vectors and clusters to scores."""
