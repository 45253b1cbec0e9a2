"""The cases that a judgment cites, with their citations."""
