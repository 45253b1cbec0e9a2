"""Builds a charge model to fit some data. Each builder returns the model and its vocabulary."""

import inspect
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
import numpy as np
from numpy.typing import ArrayLike

from legal_keras.backbones.backbone import Backbone, count_layers, layer_name, with_outputs
from legal_keras.data import law
from legal_keras.data.cases import Case
from legal_keras.data.files import PathLike
from legal_keras.errors import InputError, ModelError
from legal_keras.layers import TfidfLinear
from legal_keras.models.charge_layers import InWindows
from legal_keras.tasks.charges.batches import article_key
from legal_keras.tasks.charges.encoder import Encoder, Vocabulary
from legal_keras.tasks.charges.vocabulary import LearnedVocabulary
from legal_keras.tasks.custom_models import call_model_function
from legal_keras.text.feature_ids import FIRST_WORD

MAX_NGRAMS = 300_000
_TERMS_PER_LABEL = 8192

ModelFunction = Callable[..., keras.Model]
BuiltModel = tuple[keras.Model, Vocabulary]


def build_on_tokens(
    model_function: ModelFunction, cases: Sequence[Case], labels: Sequence[str], **options: Any
) -> BuiltModel:
    """Builds `model_function(vocabulary_size, num_charges, **options)` on the cases' tokens.

    The embedding of those tokens starts from word2vec, or from the vectors that are given.
    """
    learned, options = _learn_vocabulary(cases, **options)
    given_dim = None if learned.table is None else learned.table.shape[1]
    if given_dim and "word_dim" in inspect.signature(model_function).parameters:
        options["word_dim"] = given_dim
    arguments = {"vocabulary_size": learned.size, "num_charges": len(labels)}
    model = call_model_function(model_function, arguments, options)
    embeddings = [
        layer
        for layer in model.layers
        if isinstance(layer, keras.layers.Embedding) and layer.input_dim == learned.size
    ]
    if given_dim and not (embeddings and embeddings[0].output_dim == given_dim):
        raise ModelError(
            f"expected a layer Embedding(vocabulary_size, {given_dim}) for the vectors"
        )
    if embeddings and embeddings[0].built:
        learned.initialize(embeddings[0])
    return model, learned.vocabulary


def build_on_tokens_or_backbone(
    model_function: ModelFunction,
    cases: Sequence[Case],
    labels: Sequence[str],
    *,
    backbone: PathLike | None = None,
    **options: Any,
) -> BuiltModel:
    """As `build_on_tokens`, unless a backbone is to be the model's `encoder`."""
    if backbone is None:
        return build_on_tokens(model_function, cases, labels, **options)
    if clashing := sorted(options.keys() & {"segmented", "vectors", "vocabulary_size"}):
        raise ModelError(f"a backbone has its own tokens; leave out {' and '.join(clashing)}")
    opened, network = Backbone.open(os.fspath(backbone), frozen=False)
    last = with_outputs(network, [layer_name(count_layers(network))])
    encoder = InWindows(
        last, opened.layout.size, opened.subwords.special_token_ids, name="backbone"
    )
    vocabulary: Vocabulary = {"tokenizer": [opened.spec], "kept_characters": []}
    return model_function(0, len(labels), encoder=encoder, **options), vocabulary


def build_with_attributes(
    model_function: ModelFunction,
    cases: Sequence[Case],
    labels: Sequence[str],
    *,
    attributes: law.Attributes | None = None,
    **options: Any,
) -> BuiltModel:
    """Builds `models.attribute_attentive`, whose hints are the attributes of a case's charges."""
    table = attributes or law.attributes_of_charges()
    if not (known := {label: table[label] for label in labels if label in table}):
        raise InputError(
            f"no attributes are known of charges such as {labels[0]!r}; give a table of them"
        )
    if unknown := sorted(set(labels) - set(known)):
        warnings.warn(f"no attributes are known of {', '.join(unknown)}", stacklevel=4)
    count = len(next(iter(known.values())))
    model, vocabulary = build_on_tokens(
        model_function, cases, labels, num_attributes=count, **options
    )
    # Attribute k has the id 2k + 1 where it holds, and 2k + 2 where it does not.
    hints = [
        [charge, [2 * k + 2 - value for k, value in enumerate(values) if value is not None]]
        for charge, values in known.items()
    ]
    return model, vocabulary | {"hints": hints}


def build_with_articles(
    model_function: ModelFunction, cases: Sequence[Case], labels: Sequence[str], **options: Any
) -> BuiltModel:
    """Builds `models.fact_law_attention`, with the articles' text and the SVMs that pick them."""
    from legal_keras.tasks.charges import svms  # scikit-learn is slow to import

    usual, paragraphs = law.with_statute_articles(labels, {}), law.paragraphs_by_article()
    cited = [
        {*law.exact_articles(map(str, x.articles), x.charges)}
        or {article for charge in x.charges for article in usual.get(charge, ())}
        for x in cases
    ]
    ever_cited = set().union(*cited)
    if not (articles := [article for article in paragraphs if article in ever_cited]):
        raise InputError("the cases have no articles or charges of China's Criminal Law, Part Two")
    learned, options = _learn_vocabulary(cases, **options)
    model, vocabulary = build_on_tokens(
        model_function, cases, labels, learned=learned, num_articles=len(articles), **options
    )
    table, picker = model.get_layer("law").ids, model.get_layer("articles")
    texts = [learned.encoder.prepare("".join(paragraphs[article])) for article in articles]
    rows = [row["tokens"] for row in learned.encoder.encode(texts)]
    table.assign(keras.utils.pad_sequences(rows, table.shape[1], padding="post", truncating="post"))
    svms.fit_idf(picker, learned.rows)
    svms.fit_svms(picker, learned.rows, np.array([[a in x for a in articles] for x in cited]))
    numbers = {article: number for number, article in enumerate(articles, start=1)}
    hints: list[Any] = [[article_key(article), [number]] for article, number in numbers.items()]
    hints += [[x, [numbers[a] for a in usual.get(x, ()) if a in numbers]] for x in labels]
    return model, vocabulary | {"hints": hints}


def build_linear(
    model_function: ModelFunction,
    cases: Sequence[Case],
    labels: Sequence[str],
    *,
    max_words: int | None = None,
    **options: Any,
) -> BuiltModel:
    """Builds SVMs on n-grams, or on the `max_words` commonest tokens. `fit` fills them."""
    from legal_keras.tasks.charges import ngrams, svms  # scikit-learn is slow to import

    learned, options = _learn_vocabulary(cases, **options)
    if options:
        raise TypeError(f"A linear model takes no {', '.join(options)}.")
    vocabulary, terms, rows = learned.vocabulary, "tokens", learned.rows
    if max_words:  # the ids of words and of pieces go from the commonest down
        size = min(FIRST_WORD + max_words, learned.size)
    else:
        common = ngrams.common_ngrams(cases, learned.encoder, MAX_NGRAMS)
        vocabulary, terms, size = vocabulary | {"ngrams": common}, "ngrams", len(common) + 1
        rows = [row[terms] for row in Encoder(vocabulary).encode([x.fact for x in cases])]
    linear = TfidfLinear(size, len(labels), min(size - 1, _TERMS_PER_LABEL), name="linear")
    model = model_function(linear, terms)
    svms.fit_idf(linear, rows)
    return model, vocabulary


def _learn_vocabulary(
    cases: Sequence[Case],
    *,
    learned: LearnedVocabulary | None = None,
    segmented: bool = False,
    vectors: Mapping[str, ArrayLike] | None = None,
    vocabulary_size: int | None = None,
    **other_options: Any,
) -> tuple[LearnedVocabulary, dict[str, Any]]:
    """Returns `learned` or a new vocabulary, and the options that are left for the model."""
    learned = learned or LearnedVocabulary.learn(
        cases, segmented=segmented, vectors=vectors, vocabulary_size=vocabulary_size
    )
    return learned, other_options
