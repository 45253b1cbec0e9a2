"""A saved folder and its manifest. Only `folder.py` imports Keras."""
