"""Rhetorical roles: a label for each sentence of a judgment."""
