"""Neighbours, principal axes and whitening."""
