"""Sort unlabelled clips into types."""
