"""Reads the files that ship in this folder."""

from importlib.resources import files


def read_lines(name: str) -> list[str]:
    """Returns the lines of a bundled file, without its comments."""
    lines = files(__package__).joinpath(name).read_text("utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def unrelated_texts() -> list[str]:
    """Returns invented texts that do not describe a criminal case."""
    return read_lines("unrelated.txt")
