"""The web app: a page for people, and an HTTP API for programs. It needs the `app` extra."""
