"""The fact-law attention model."""

import keras
from keras import layers, ops

from legal_keras.layers.attention_pooling import AttentionPooling
from legal_keras.layers.bidirectional import bilstm
from legal_keras.layers.tfidf_linear import TfidfLinear
from legal_keras.models.blocks import ids, logits_of, word_layer, words_of
from legal_keras.models.parts import HintLoss, Runs, Table


def fact_law_attention(
    vocabulary_size: int,
    num_charges: int,
    *,
    num_articles: int,
    article_tokens: int = 64,
    top_articles: int = 20,
    sentence_tokens: int = 24,
    word_dim: int = 100,
    units: int = 75,
    article_weight: float = 0.1,
    dropout: float = 0.2,
) -> keras.Model:
    """Reads the facts, and the articles that may apply (Luo et al., 2017): token ids to logits.

    From the paper: attention over words and then sentences; linear SVMs that pick the top articles;
    those encoded, and then joined, by attention that the facts direct; two dense layers; and a
    second loss that draws the attention to the case's own articles. Only summaries of it were
    consulted, so the sizes are chosen here. So are these: LSTMs for its GRUs; runs of
    `sentence_tokens` for sentences; an article as one run of tokens; and no parts of speech.

    The caller fills two layers, which are not trained: "articles", the SVMs, and "law", each
    article's token ids. The input "hints" numbers a case's articles from 1, in that order, and has
    zeros when predicting. Other arguments are as for `sattcaps`.
    """
    tokens, hints = ids("tokens"), ids("hints")
    embedding = word_layer(vocabulary_size, word_dim)
    words, mask = words_of(tokens, embedding, dropout)
    states, in_runs = (Runs(sentence_tokens)(x) for x in (bilstm(units)(words, mask=mask), mask))
    sentences, are_real = AttentionPooling(2 * units)(states, mask=in_runs), ops.any(in_runs, -1)
    facts = AttentionPooling(2 * units)(bilstm(units)(sentences, mask=are_real), mask=are_real)

    svms = TfidfLinear(
        vocabulary_size,
        num_articles,
        min(vocabulary_size - 1, 1024),
        trainable=False,
        name="articles",
    )
    top = ops.top_k(svms(tokens), min(top_articles, num_articles))[1]
    law, in_law = words_of(
        Table(num_articles, article_tokens, name="law")(tokens), embedding, dropout
    )
    law, in_law = (ops.take(x, top, axis=0) for x in (bilstm(units)(law, mask=in_law), in_law))
    articles = AttentionPooling(units)(law, mask=in_law, query=facts)
    joined, attention = AttentionPooling(2 * units, return_weights=True)(
        bilstm(units)(articles), query=facts
    )

    x = layers.Concatenate()([facts, joined])
    for size in (3 * units, 2 * units):
        x = layers.Dense(size, activation="relu")(x)
    logits = logits_of(x, num_charges, dropout)
    logits = HintLoss(article_weight)([logits, attention[..., 0], top + 1, hints])
    return keras.Model({"tokens": tokens, "hints": hints}, logits, name="fact_law_attention")
