"""Find songs in long recordings."""
