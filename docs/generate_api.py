"""Writes docs/api.md from the docstrings, and adds any new public name to the list that tests keep.

    make api

It never takes a name off that list. To break one on purpose, edit the list, and give the upgrade
step in CHANGELOG.md.
"""

import inspect
import json
import textwrap
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

import griffe
import typer

import legal_keras as lk
from legal_keras.cli import make_app

ROOT = Path(__file__).parents[1]
PAGE, PROMISED = ROOT / "docs/api.md", ROOT / "tests/fixtures/public_api.json"

INTRODUCTION = """# API

These names are public, and keep working in later releases. They are written as after
`import legal_keras as lk`. `make api` generates this page from the docstrings.
"""
# Keras documents these, and calls them itself.
KERAS_HOOKS = {
    *("build", "call", "get_config", "from_config", "set_model", "update_state", "result"),
    *("compile", "compile_from_config", "compute_loss", "compute_metrics", "compute_mask"),
    *("compute_output_shape", "compute_output_spec", "supports_masking", "input_spec"),
}
HAS_ITS_OWN_PAGE = {"addons": "[From tensorflow-addons](addons.md) lists these."}


def public_objects() -> Iterator[tuple[str, Any, Any]]:
    """Yields each public path, with its source as griffe reads it and the live object."""
    package = griffe.load("legal_keras", search_paths=[ROOT], docstring_parser="google")
    modules = [name for name in lk.__all__ if inspect.ismodule(getattr(lk, name))]
    for name in [*(name for name in lk.__all__ if name not in modules), *modules]:
        yield from _with_members(f"lk.{name}", package[name], getattr(lk, name))


def _with_members(path: str, source: Any, live: Any) -> Iterator[tuple[str, Any, Any]]:
    yield path, source, live
    if inspect.ismodule(live):
        for name in sorted(live.__all__):
            if not inspect.ismodule(member := getattr(live, name)):
                yield from _with_members(f"{path}.{name}", source[name], member)
    elif inspect.isclass(live):
        is_keras = any(base.__module__.startswith("keras.") for base in live.__mro__)
        for name, member in source.all_members.items():
            is_hook = name.startswith("on_") or (is_keras and name in KERAS_HOOKS)
            if not (name.startswith("_") or is_hook) and _is_documented(source, member):
                yield f"{path}.{name}", member, getattr(live, name, None)


def _is_documented(owner: Any, member: Any) -> bool:
    """Tells a method, a field or an attribute in the class's docstring from internal state."""
    if member.is_function or member.docstring or "instance-attribute" not in member.labels:
        return True
    is_field = "class-attribute" in member.labels or member.value is None
    return is_field or bool(owner.docstring and f" {member.name}: " in owner.docstring.value)


def commands() -> dict[str, Any]:
    """Returns the commands of `legal-keras`, by their names."""
    return dict(typer.main.get_command(make_app()).commands)


def surface() -> dict[str, list[str]]:
    """Returns the arguments of each public name, and the flags of each command.

    An argument with a default ends in "=", and those after "*" can only be given by keyword.
    """
    found = {
        path: [name + "=" * (default is not None) for name, _, default in _arguments(source, live)]
        for path, source, live in public_objects()
    }
    for name, command in commands().items():
        flags = (flag for x in command.params for flag in (*x.opts, *x.secondary_opts))
        found[f"legal-keras {name}"] = ["*", *(f"{x}=" for x in flags if x.startswith("--"))]
    return found


def _arguments(source: Any, live: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yields the name, the annotation and the default of each argument, and "*" where it stands."""
    if not (source.is_function or source.is_class):
        return
    has_star = False
    for parameter in source.parameters:
        kind, default = parameter.kind, parameter.default
        if kind is griffe.ParameterKind.keyword_only and not has_star:
            has_star = True
            yield "*", None, None
        if kind is griffe.ParameterKind.var_positional:
            has_star = True
            yield f"*{parameter.name}", parameter.annotation, None
        elif kind is griffe.ParameterKind.var_keyword:
            yield f"**{parameter.name}", parameter.annotation, None
        elif parameter.name not in ("self", "cls"):
            if isinstance(default, griffe.ExprName | griffe.ExprAttribute):  # a named constant
                default = repr(inspect.signature(live).parameters[parameter.name].default)
            yield parameter.name, parameter.annotation, default


def page() -> str:
    """Returns the text of the reference."""
    parts = [INTRODUCTION, "## Commands\n\n`legal-keras COMMAND --help` gives the flags of each.\n"]
    rows = (f"| `{name}` | {x.help.splitlines()[0]} |" for name, x in commands().items())
    parts += ["\n".join(["| Command | Does |", "|---|---|", *rows, ""]), "## lk\n"]
    first_paths: dict[str, str] = {}
    skipped: tuple[str, ...] = tuple(f"lk.{name}." for name in HAS_ITS_OWN_PAGE)
    for path, source, live in public_objects():
        if path.startswith(skipped):
            continue
        is_member = source.parent.is_class
        if inspect.ismodule(live):
            summary = source.docstring.value.split("\n\n")[0]
            parts.append(
                f"## {path}\n\n{summary} {HAS_ITS_OWN_PAGE.get(source.name, '')}".strip() + "\n"
            )
        elif is_member and not source.docstring:
            continue  # its class describes it
        elif not is_member and first_paths.setdefault(source.canonical_path, path) != path:
            parts.append(f"### {path}\n\nThis is `{first_paths[source.canonical_path]}`.\n")
            skipped += (f"{path}.",)
        else:
            title = f"#### {path.split('.', 1)[1]}" if is_member else f"### {path}"
            parts += [f"{title}\n", *_signature(source, live), *_description(source)]
    return "\n".join(parts)


def _signature(source: Any, live: Any) -> Iterator[str]:
    if source.is_attribute:
        if not source.parent.is_class:
            yield f"```py\n{source.name} = {live!r}\n```\n"
        return
    arguments = [
        name + (f": {annotation}" if annotation else "") + (f" = {default}" * (default is not None))
        for name, annotation, default in _arguments(source, live)
    ]
    if source.is_class and not arguments:  # an error, a TypedDict, or a Keras class's own arguments
        bases = ", ".join(map(str, source.bases))
        fields = [
            f"    {k}: {x.annotation}"
            for k, x in source.members.items()
            if x.is_attribute and x.annotation and not k.startswith("_")
        ]
        yield "\n".join(
            ["```py", f"class {source.name}({bases})" + ":" * bool(fields), *fields, "```\n"]
        )
        return
    returns = f" -> {source.returns}" if source.is_function and source.returns else ""
    text = f"{source.name}({', '.join(arguments)}){returns}"
    if len(text) > 100:
        text = "\n".join([f"{source.name}(", *(f"    {x}," for x in arguments), f"){returns}"])
    yield f"```py\n{text}\n```\n"


def _description(source: Any) -> Iterator[str]:
    """Yields a docstring as Markdown, in which its sections are lists and its examples code."""
    for block in (source.docstring.value if source.docstring else "").split("\n\n"):
        heading, _, rest = block.partition("\n")
        if not (heading.endswith(":") and rest.startswith("    ") and heading.count(" ") < 2):
            yield f"{block}\n"
        elif (body := textwrap.dedent(rest)).startswith(">>>"):
            yield f"```pycon\n{body}\n```\n"
        elif heading == "Returns:":
            yield f"**Returns:** {body}\n"
        else:
            entries = (line.partition(": ") for line in body.replace("\n    ", " ").splitlines())
            items = (f"- `{names}`: {text}" for names, _, text in entries)
            yield "\n".join([f"**{heading}**", "", *items, ""])


def main() -> None:
    PAGE.write_text(page(), encoding="utf-8")
    promised = json.loads(PROMISED.read_text())
    for name, arguments in surface().items():
        if not broken_promises({name: promised.get(name, arguments)}, {name: arguments}):
            promised[name] = arguments
    lines = (f"  {json.dumps(name)}: {json.dumps(promised[name])}" for name in sorted(promised))
    PROMISED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def broken_promises(promised: dict[str, list[str]], current: dict[str, list[str]]) -> list[str]:
    """Describes each way in which a call that `promised` allows would now fail."""
    problems = []
    for name, before in promised.items():
        if name not in current:
            problems.append(f"{name} is gone")
            continue
        now = current[name]
        problems += [
            f"{name} has lost {x}" for x in before if x != "*" and not {x, f"{x}="} & set(now)
        ]
        problems += [
            f"{name} now needs {x}" for x in now if x[0] != "*" and x[-1] != "=" and x not in before
        ]
        if _positional(now)[: len(_positional(before))] != _positional(before):
            problems.append(f"{name} takes other arguments by position")
    return problems


def _positional(arguments: list[str]) -> list[str]:
    return [x.rstrip("=") for x in takewhile(lambda x: not x.startswith("*"), arguments)]


if __name__ == "__main__":
    main()
