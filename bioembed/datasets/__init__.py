"""Registered data sets, and the downloads that fill them."""
