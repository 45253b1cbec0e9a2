"""Trains and tests the models of a comparison, one row and one seed at a time."""

import json
import logging
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import keras
import numpy as np

from legal_keras import catalog
from legal_keras.callbacks import AdamToSGD
from legal_keras.comparison.plan import FINISHES, ROWS
from legal_keras.comparison.results import Results
from legal_keras.data.cases import Case
from legal_keras.data.files import atomic_write
from legal_keras.data.law import Attributes
from legal_keras.data.segmentation import segment_if_needed
from legal_keras.errors import InputError
from legal_keras.tasks.charges.predictor import ChargePredictor
from legal_keras.tasks.charges.recipe import epochs_before_finish
from legal_keras.tasks.charges.spec import ATTRIBUTES
from legal_keras.tasks.charges.vocabulary import LearnedVocabulary
from legal_keras.tasks.options import UNITS
from legal_keras.text.vocabularies import word2vec

logger = logging.getLogger(__name__)

_WORD_DIM = 100


class Runner:
    """Runs the experiments of a comparison, and saves their predictions in `results`.

    Args:
        results: Where the runs are saved. It also provides the budget and the test cases.
        train: The training cases.
        dev: The cases on which the best epoch is chosen.
        vectors: Pretrained word vectors, or None.
        attributes: Each charge's attributes for the models that use them, or None for the default.
    """

    def __init__(
        self,
        results: Results,
        train: Sequence[Case],
        dev: Sequence[Case],
        vectors: Mapping[str, Any] | None,
        attributes: Attributes | None,
    ) -> None:
        self._results, self._vectors, self._attributes = results, vectors, attributes
        self._finish_epoch = epochs_before_finish(results.budget.epochs)
        self._has_finish = self._finish_epoch < results.budget.epochs
        self._train, self._dev, self._test = (
            [
                replace(x, fact=segment_if_needed(x.fact)) if results.budget.segmented else x
                for x in cases
            ]
            for cases in (train, dev, results.test)
        )

    def run(self, name: str, seed: int) -> None:
        """Trains the row `name` with one seed, and saves its predictions on the test cases.

        A model that does not suit the data, such as one that needs articles when the cases have
        none, is skipped with a warning. A row that branches from another trains that one first,
        unless the checkpoint that they share is there.
        """
        row, budget, words = ROWS[name], self._results.budget, self._vocabulary
        checkpoint = self._checkpoint(name, seed)
        if row.branches_from and self._has_finish and not checkpoint.exists():
            self.run(row.branches_from, seed)
        options: dict[str, Any] = {**row.options, "learned": words}
        supported = catalog.architectures()[row.architecture].options
        if budget.units and UNITS in supported:
            options["units"] = budget.units
        if ATTRIBUTES in supported:
            options["attributes"] = self._attributes
        keras.utils.clear_session()
        keras.utils.set_random_seed(seed)
        try:
            predictor = ChargePredictor.create(row.architecture, self._train, **options)
        except InputError as error:
            logger.warning("%s is left out: %s", name, error)
            return
        callbacks, at_last_epoch = self._callbacks(name, seed), []
        if name in FINISHES:  # `fit` goes back to the best epoch only after its callbacks end
            callbacks.append(
                keras.callbacks.LambdaCallback(
                    on_train_end=lambda _: at_last_epoch.extend(self._first_charges(predictor))
                )
            )
        history = predictor.fit(
            self._train,
            self._dev,
            epochs=budget.epochs,
            loss=row.loss,
            optimizer=None if row.is_deterministic else "adam",
            max_tokens=budget.max_tokens,
            augment=False,
            callbacks=callbacks,
            checkpoint=checkpoint,
            seed=seed,
            verbose=0,
        )
        self._results.add(name, seed, self._first_charges(predictor), history, at_last_epoch)
        checkpoint.unlink(missing_ok=True)

    def _callbacks(self, name: str, seed: int) -> list[keras.callbacks.Callback]:
        """Returns the callbacks that leave a checkpoint for the row's branches, and switch to SGD.

        The switch is a callback and not a recipe, since `fit` refuses another recipe's checkpoint.
        """
        branches = [other for other, row in ROWS.items() if row.branches_from == name]

        def copy_checkpoint(epoch: int, logs: Any) -> None:
            for branch in branches if epoch == self._finish_epoch else ():
                with atomic_write(self._checkpoint(branch, seed)) as temporary:
                    shutil.copyfile(self._checkpoint(name, seed), temporary)

        callbacks = [keras.callbacks.LambdaCallback(copy_checkpoint)] if branches else []
        return (
            [*callbacks, AdamToSGD(self._finish_epoch)] if ROWS[name].ends_with_sgd else callbacks
        )

    def _checkpoint(self, name: str, seed: int) -> Path:
        return self._results.folder / f"{name}.{seed}.zip"

    def _first_charges(self, predictor: ChargePredictor) -> list[str | None]:
        """Returns the top-ranked charge of each test case."""
        answers = predictor.predict(self._test, top_k=1)
        return [x.ranking[0].name if x.ranking else None for x in answers]

    @cached_property
    def _vocabulary(self) -> LearnedVocabulary:
        """The vocabulary and word vectors, cached on disk so that every run starts the same."""
        path = self._results.folder / "words.npz"
        if not path.exists():
            words = LearnedVocabulary.learn(
                self._train, segmented=self._results.budget.segmented, vectors=self._vectors
            )
            table = words.table
            if table is None:  # on one thread, so that a folder without the file gets the same ones
                table = word2vec(words.rows, (words.size, _WORD_DIM), threads=1)
            with atomic_write(path) as temporary:
                np.savez(temporary, json.dumps(words.vocabulary), table)
        with np.load(path) as archive:
            vocabulary, table = archive.values()
        return LearnedVocabulary(self._train, json.loads(str(vocabulary)), table)
