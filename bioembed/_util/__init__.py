"""Plumbing that knows nothing of animals."""
