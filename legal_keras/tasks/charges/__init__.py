"""Charge prediction: one label or several for a whole text."""
