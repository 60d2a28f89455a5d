"""Tests between groups of individuals, in which a song is never the unit."""
