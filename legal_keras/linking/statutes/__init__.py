"""The statutes and provisions that a judgment cites."""
