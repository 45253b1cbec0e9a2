"""What a saved folder may use outside itself: only the hub names and paths that the caller allows.

The caller's list is held in a context, so that it reaches an ensemble's members and a plugin's
task without being handed down through each of them.
"""

import os
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from legal_keras.data.files import PathLike
from legal_keras.errors import ModelError

ALLOW = "LEGAL_KERAS_ALLOW"

Allow = PathLike | Iterable[PathLike]

_PRESETS = Path(__file__).parents[1] / "presets"
_allowed_by_caller: ContextVar[tuple[str, ...]] = ContextVar("allowed_by_caller", default=())


@contextmanager
def allowing(allow: Allow) -> Iterator[None]:
    """Lets the folders that are opened in this block use these hub names and paths."""
    entries = allow if isinstance(allow, Iterable) and not isinstance(allow, str) else [allow]
    try:
        names = [os.fspath(entry) for entry in entries]
    except TypeError:
        raise TypeError(f"Expected `allow` to list hub names and paths, got {allow!r}.") from None
    token = _allowed_by_caller.set((*_allowed_by_caller.get(), *names))
    try:
        yield
    finally:
        _allowed_by_caller.reset(token)


def allowed() -> list[str]:
    """Returns the hub names and paths that the environment and the caller allow."""
    entries = [*os.environ.get(ALLOW, "").split(os.pathsep), *_allowed_by_caller.get()]
    return [*dict.fromkeys(filter(None, entries))]  # an empty one would mean the working folder


def is_allowed_path(path: PathLike) -> bool:
    """Tells whether `path` is an allowed path, or lies within one."""
    return any(real_path(path).is_relative_to(real_path(entry)) for entry in allowed())


def check_inside(folder: Path, name: str) -> None:
    """Raises a `ModelError` if the file or member `name` leads out of `folder`, unless allowed."""
    root, target = real_path(folder), real_path(folder / name)
    # The presets are part of the package, whose files an installer may have made links.
    if root.parent == real_path(_PRESETS) or is_allowed_path(target):
        return
    if not any(target.is_relative_to(place) for place in (root, *_content_stores(root))):
        raise refusal(f"{folder}: its {name} leads outside it, to {str(target)!r}", str(target))


def refusal(request: str, entry: str) -> ModelError:
    """Returns the error that states a folder's `request`, and how to allow `entry`."""
    entries = [*allowed(), entry]
    advice = f"load it with allow={entries!r}"
    if all(x.isprintable() and os.pathsep not in x for x in entries):
        advice += f", or set {ALLOW}={shlex.quote(os.pathsep.join(entries))}"
    return ModelError(f"{request}. If you trust it, {advice}")


def real_path(path: PathLike) -> Path:
    """Returns `path` without symbolic links. Unlike `Path.resolve`, it does not raise on a loop."""
    return Path(os.path.realpath(path))


def _content_stores(root: Path) -> Iterator[Path]:
    """Yields where git-annex and the hub's cache keep the contents of a folder made of links.

    These paths are not resolved, so a store that is itself a link to somewhere else holds nothing.
    """
    for parent in (root, *root.parents):
        yield parent / ".git" / "annex" / "objects"
        if parent.name == "snapshots" and parent.parent.name.startswith("models--"):
            yield parent.parent / "blobs"
            yield parent.parent.parent / "blobs"  # shared by all the repositories in the cache
