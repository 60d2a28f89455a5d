"""Watch scores from one run to the next."""
