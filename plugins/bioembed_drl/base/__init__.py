"""`drl-base`: a model that has heard only the sounds of our own generator."""
