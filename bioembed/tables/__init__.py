"""The clip table: its schema, a reader for each format, its writer and its splits."""
