"""What `legal-keras train` starts from, and which of its flags apply to that."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from legal_keras import catalog, presets
from legal_keras.catalog import Option, resolve
from legal_keras.cli.flags import flag_of
from legal_keras.errors import InputError, ModelError, first_line
from legal_keras.saving.hub_folders import is_on_hub
from legal_keras.saving.manifest import is_ensemble, read_manifest


class ModelSource:
    """An architecture to train afresh, or a preset or a saved folder to fine-tune.

    Attributes:
        task: Its task's spec.
        labels: The labels that it already has.
        create_options, fit_options: The options that apply to it.
    """

    def __init__(self, name: str) -> None:
        self.name, self._architecture = name, catalog.architectures().get(name)
        self.labels: list[str] = []
        self.create_options: Sequence[Option] = ()
        self.fit_options: Sequence[Option]
        if self._architecture:
            self.task = catalog.get_task(self._architecture.task)
            self.create_options = self._architecture.create_options
            self.fit_options = self._architecture.fit_options
            return
        if not (name in presets.PRESETS or is_on_hub(name) or Path(name).is_dir()):
            known = ", ".join([*catalog.architectures(), *presets.PRESETS])
            raise ModelError(f"{name}: neither a saved folder nor one of {known}")
        if is_ensemble(folder := presets.locate(name)):
            members = [(folder / x).resolve() for x in read_manifest(folder)["members"]]
            names = ", ".join(x.name if name in presets.PRESETS else str(x) for x in members)
            raise ModelError(f"{name}: an ensemble cannot be trained; train its members: {names}")
        self.task, self.labels = presets.task_of(folder), read_manifest(folder)["labels"]
        self.fit_options = self.task.fit_options

    def check_flags(self, given: set[str]) -> None:
        """Raises a `ModelError` that names the first of the given options that does not apply."""
        options = catalog.train_options()
        of_new_models = {
            option.name
            for architecture in catalog.architectures(self.task.name).values()
            for option in architecture.create_options
        }
        for option in (options[name] for name in sorted(given)):
            flag = flag_of(option)
            if option in (*self.create_options, *self.fit_options):
                if not (self._architecture and option.requires) or given & set(option.requires):
                    continue
                others = " or ".join(flag_of(options[name]) for name in option.requires)
                cause = f"{flag} is for use with {others}"
            elif not self._architecture and option.name in of_new_models:
                cause = "the vocabulary and the architecture of a trained model are fixed"
            else:
                cause = f"{flag} is for {who_takes(option)}"
            raise ModelError(f"{self.name}: {cause}; leave out {flag}")

    def open(self, examples: Sequence[Any], **create_arguments: Any) -> Any:
        """Returns the model to train."""
        if self._architecture is None:
            return presets.load(self.name)
        try:
            return resolve(self.task.task_class).create(self.name, examples, **create_arguments)
        except (InputError, ModelError):
            raise
        except ValueError as error:  # such as a model's function that refuses a flag's value
            raise ModelError(f"{self.name}: {first_line(error)}") from error


def who_takes(option: Option) -> str:
    """Names the models that take an option, such as "all models for charges except tfidf-svm"."""
    groups = []
    for task in catalog.tasks():
        takes = {
            name: option in (*architecture.create_options, *architecture.fit_options)
            for name, architecture in catalog.architectures(task).items()
        }
        users, others = ([name for name in takes if takes[name] is x] for x in (True, False))
        if len(users) > 4 * len(others):  # nearly all of them
            exceptions = f" except {' and '.join(others)}" if others else ""
            groups.append(f"all models for {task}{exceptions}")
        elif users:
            groups.append(", ".join(users))
    return ", and ".join(groups)
