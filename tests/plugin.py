"""A plugin with one new architecture and one new task. CONTRIBUTING.md points here as an example.

The task tells how an appeal ended. To keep to one file, it imports TensorFlow at the top; a real
package names its classes by strings, so that `legal-keras --help` does not wait for that.
"""

from dataclasses import asdict, dataclass

import keras
import numpy as np
import tensorflow as tf

import legal_keras as lk
from legal_keras.catalog import Architecture, Option, TaskSpec
from legal_keras.data.cases import charges_of
from legal_keras.saving.folder import SavedFolder, read_folder, write_folder
from legal_keras.tasks.options import UNITS
from legal_keras.text.feature_ids import FIRST_WORD
from legal_keras.text.features import Featurizer, frequent_words
from legal_keras.text.tokens import tokenize
from legal_keras.training.datasets import Batches
from legal_keras.training.loop import FitOptions, train_model


def gated_capsules(vocabulary_size, num_charges, *, units=8, gates=2):
    """A new architecture for the charge task."""
    tokens = keras.Input((None,), dtype="int32", name="tokens")
    x = keras.layers.Embedding(vocabulary_size, units, mask_zero=True)(tokens)
    x = keras.layers.Dense(gates * units, "tanh", name="gates")(x)
    x = keras.layers.Flatten()(lk.layers.CapsuleRouting(3, 4)(x))
    return keras.Model(
        tokens, keras.layers.Dense(num_charges)(keras.layers.BatchNormalization()(x))
    )


def bag_of_words(vocabulary_size, num_outcomes, *, units=8):
    """The architecture of the new task."""
    words = keras.Input((None,), dtype="int32", name="words")
    x = keras.layers.Embedding(vocabulary_size, units, mask_zero=True)(words)
    logits = keras.layers.Dense(num_outcomes)(keras.layers.GlobalAveragePooling1D()(x))
    return keras.Model({"words": words}, logits)


def build_on_words(model_function, cases, labels, **options):
    vocabulary = frequent_words([case.fact for case in cases], limit=1000)
    return model_function(FIRST_WORD + len(vocabulary), len(labels), **options), vocabulary


@dataclass
class Outcome:
    id: str | None
    outcome: str

    def to_dict(self):
        return asdict(self)


def read_answer(document, outputs, row):
    return Outcome(document.id, outputs["outcome"][row].decode())


def write_text(results, stream):
    stream.writelines(f"{result.document.id} was {result.answer.outcome}\n" for result in results)


class OutcomeClassifier(lk.Task):
    name = "outcomes"

    def __init__(self, model, labels, vocabulary):
        super().__init__(labels)
        self.model, self.vocabulary, self._featurizer = model, vocabulary, Featurizer(vocabulary)

    @classmethod
    def create(cls, architecture, cases, **options):
        labels = charges_of(cases)
        model, vocabulary = cls._architecture(architecture).build(cases, labels, **options)
        return cls(model, labels, vocabulary)

    def fit(self, train, dev, **options):
        """`options` are those of `FitOptions`, all of which `legal-keras train` passes."""
        options = FitOptions(**options)
        words = self._word_ids(tf.constant([case.fact for case in train])).numpy()
        batch = (
            {"words": words},
            np.array([self.labels.index(x.charges[0]) for x in train], "int32"),
        )
        specs = {"words": tf.TensorSpec((None, None), tf.int32)}, tf.TensorSpec((None,), tf.int32)

        def compile_model(model, steps_per_epoch):
            loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
            model.compile(keras.optimizers.Adam(options.learning_rate or 0.1), loss)

        return train_model(
            self.model,
            options,
            compile_model=compile_model,
            batches_for=lambda epoch: Batches(lambda: iter([batch] * 5), specs, count=5),
            dev_score=lambda: self.evaluate(dev).f1,
            metric=OUTCOMES.metric,
            identity=(train, dev),
        )

    def evaluate(self, cases):
        right = sum(
            x.outcome in case.charges for x, case in zip(self.predict(cases), cases, strict=True)
        )
        return lk.evaluation.Score(right, len(cases), len(cases))

    def save(self, folder, *, half_precision=False):
        contents = SavedFolder(self.name, self.labels, self.vocabulary, self.model)
        write_folder(folder, contents, half_precision=half_precision)

    @classmethod
    def _from_folder(cls, folder):
        saved = read_folder(folder)
        return cls(saved.model, saved.labels, saved.vocabulary)

    def _build_graph(self):
        def classify(texts):
            logits = self.model({"words": self._word_ids(texts)})
            return {"outcome": tf.gather(self.labels, tf.argmax(logits, axis=1))}

        return classify

    def _graph_parts(self):
        return [self.model]

    def _lookup_tables(self):
        return [self._featurizer]

    def _word_ids(self, texts):
        tokens = tokenize(texts)
        ids = self._featurizer(tokens)["words"]
        return tf.RaggedTensor.from_row_splits(ids, tokens.row_splits).to_tensor()


OUTCOMES = TaskSpec(
    name="outcomes",
    task_class=OutcomeClassifier,
    builder=build_on_words,
    command="outcome",
    help="Tell how appeals ended.",
    read_labelled="legal_keras.data:read_cases",
    labels_of=charges_of,
    outputs=frozenset({"outcome"}),
    read_answer=read_answer,
    formats={"text": write_text},
    spark_columns={"outcome": "string"},
    metric="dev_accuracy",
    epochs=3,
)

lk.catalog.register(
    OUTCOMES,
    Architecture("bag-of-words", "outcomes", "averaged embeddings", bag_of_words, [UNITS]),
    Architecture(
        "gated-capsules",
        "charges",
        "gates and capsules",
        gated_capsules,
        options=[UNITS, Option("gates", int, "The gates for each unit.")],
        fit_defaults={"optimizer": "adam"},
    ),
)
