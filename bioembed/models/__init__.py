"""Build embedders, fit those that learn, and store what they learned."""
