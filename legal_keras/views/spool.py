"""Holds a long output in a temporary file, for a format whose start depends on its end."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_MAX_BYTES_IN_MEMORY = 2**22


@contextmanager
def spooled_lines(chunks: Iterable[str]) -> Iterator[Iterator[str]]:
    """Reads all the chunks at once, and yields an iterator over the lines that they make up.

    The file has no name, so nothing is left behind if the process is killed.
    """
    with tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY) as file:
        for chunk in chunks:
            try:
                file.write(chunk.encode(errors="surrogatepass"))
            except OSError as error:
                raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from error
        file.seek(0)
        yield (line.decode(errors="surrogatepass") for line in file)
