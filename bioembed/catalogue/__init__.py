"""Assigning and search, as functions of tables and arrays."""
