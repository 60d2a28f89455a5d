"""The review queue, as functions of tables and arrays."""
