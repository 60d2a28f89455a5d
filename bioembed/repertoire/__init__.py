"""What clusters say about each individual's types."""
