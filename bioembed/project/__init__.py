"""A project: its store, its edits and its catalogue of types."""
