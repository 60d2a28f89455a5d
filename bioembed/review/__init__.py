"""The review page and its local server. The HTTP routes are internal, and may change."""
