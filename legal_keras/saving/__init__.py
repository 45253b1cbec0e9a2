"""A saved folder, its manifest, and what it may use. Only `folder.py` imports Keras."""
