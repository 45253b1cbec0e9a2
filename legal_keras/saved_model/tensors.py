"""How the inputs and the outputs of any Keras model are named and typed in a flat signature.

| In Python          | Names, for the stem "output"    |
|--------------------|---------------------------------|
| One array          | `output_0`                      |
| A list of arrays   | `output_0`, `output_1`, ...     |
| A dict of arrays   | Its keys                        |
| A nest of those    | Its path, joined by `__`        |
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_SEPARATOR = "__"


def flatten(structure: Any, stem: str) -> dict[str, Any]:
    """Returns the arrays of a structure by their names.

    Example:
        >>> import numpy as np
        >>> list(flatten({"a": np.ones(1), "b": [np.ones(1), np.ones(2)]}, "output"))
        ['a', 'b__output_0', 'b__output_1']
    """
    flat: dict[str, Any] = {}
    for name, value in _children(structure, stem).items():
        if _is_nest(value):
            inner = flatten(value, stem)
            flat |= {f"{name}{_SEPARATOR}{key}": array for key, array in inner.items()}
        else:
            flat[name] = value
    return flat


def input_name(name: str) -> str:
    """Returns an input's name as TensorFlow allows it: ASCII letters, digits and underscores."""
    spelled = re.sub(r"[^\x00-\x7f]", lambda match: f"u{ord(match[0]):x}", name)
    return re.sub(r"^(?=[\W\d])", "x", re.sub(r"\W", "_", spelled))


def map_named(structure: Any, stem: str, values: Mapping[str, Any], prefix: str = "") -> Any:
    """Returns the structure with each array replaced by the one of its name in `values`."""
    replaced = {
        name: map_named(value, stem, values, f"{prefix}{name}{_SEPARATOR}")
        if _is_nest(value)
        else values[f"{prefix}{name}"]
        for name, value in _children(structure, stem).items()
    }
    if isinstance(structure, Mapping):
        return replaced
    return list(replaced.values()) if _is_nest(structure) else replaced[f"{stem}_0"]


def unflatten(flat: Mapping[str, Any], stem: str) -> Any:
    """Undoes `flatten`. A list of one array comes back as the array, as it does from Keras."""
    groups: dict[str, dict[str, Any]] = {}
    for name, value in flat.items():
        head, separator, rest = name.partition(_SEPARATOR)
        groups.setdefault(head, {})[rest if separator else ""] = value
    children = {k: v[""] if "" in v else unflatten(v, stem) for k, v in sorted(groups.items())}
    numbered = [f"{stem}_{index}" for index in range(len(children))]
    if set(numbered) != set(children):
        return children
    items = [children[name] for name in numbered]
    return items if len(items) > 1 or _is_nest(items[0]) else items[0]


def as_input(name: str, values: ArrayLike, spec: Any) -> NDArray[Any]:
    """Returns values as an array that fits a `tf.TensorSpec`, or raises a `ValueError`.

    As in Keras, a last axis of size 1 may be left out.
    """
    expected = f"expected {name} to be an array of {spec.dtype.name}"
    try:
        given = np.asarray(values)
        with np.errstate(invalid="ignore"):
            array = given.astype(spec.dtype.as_numpy_dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(expected) from error
    if array.dtype.kind in "iub" and given.dtype.kind in "iufO" and (array != given).any():
        raise ValueError(f"{expected}, which cannot hold {given[array != given][0]}")
    if spec.shape.rank == array.ndim + 1 and spec.shape[-1] == 1:
        array = array[..., None]
    if not (given.ndim and spec.shape.is_compatible_with(array.shape)):
        raise ValueError(f"expected {name} to have the shape {spec.shape}, got {given.shape}")
    return array


def _is_nest(value: Any) -> bool:
    """Tells a list of arrays from a list of numbers or strings, which is itself one array."""
    if isinstance(value, list | tuple):
        return bool(value) and all(len(getattr(x, "shape", ())) or _is_nest(x) for x in value)
    return isinstance(value, Mapping)


def _children(structure: Any, stem: str) -> dict[str, Any]:
    if isinstance(structure, Mapping):
        return dict(structure)
    items = structure if _is_nest(structure) else [structure]
    return {f"{stem}_{index}": item for index, item in enumerate(items)}
