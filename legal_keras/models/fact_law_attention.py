"""The fact-law attention model for charge prediction."""

import keras
from keras import layers, ops

from legal_keras.layers.attention_pooling import AttentionPooling
from legal_keras.layers.bidirectional import bilstm
from legal_keras.layers.tfidf_linear import TfidfLinear
from legal_keras.models.charge_blocks import charge_logits, embed_tokens, id_input, word_embedding
from legal_keras.models.charge_layers import HintLoss, Runs, Table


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
    """Builds a model that reads the facts and the law articles that may apply (Luo et al., 2017).

    These parts follow the paper: attention over words and then over sentences; linear SVMs that
    select the top articles; attention, with the facts as its query, that encodes each article and
    then combines them; two dense layers; and an auxiliary loss that draws the attention to the
    case's true articles. Only summaries of the paper were consulted, so the sizes were chosen here.
    So were these simplifications: LSTMs replace its GRUs, chunks of `sentence_tokens` tokens
    replace sentences, an article is one sequence of tokens, and parts of speech are not used.

    The caller must fill two layers that are not trained: "articles" holds the SVMs, and "law" holds
    each article's token ids. The input "hints" lists a case's true articles, numbered from 1 in the
    order of those layers. It is all zeros when predicting.

    Args:
        vocabulary_size: The number of token ids. Id 0 is padding, and id 1 is the unknown token.
        num_charges: The number of charges, and so of logits.
        num_articles: The number of law articles.
        article_tokens: The number of tokens that are stored for each article.
        top_articles: How many articles the SVMs select for each case.
        sentence_tokens: The number of tokens in each chunk that stands for a sentence.
        word_dim: The size of the word embedding, which is the layer named "word".
        units: The size of each LSTM in each direction.
        article_weight: The weight of the auxiliary loss.
        dropout: The dropout rate on the embeddings and before the output layer. Word dropout has
            the same rate, up to 0.1.

    Returns:
        A model that maps the inputs "tokens" and "hints", both int32 with one row for each case, to
        logits, `(batch, num_charges)`.
    """
    tokens, hints = id_input("tokens"), id_input("hints")
    embedding = word_embedding(vocabulary_size, word_dim)
    words, mask = embed_tokens(tokens, embedding, dropout)

    # Encode the facts: words to sentences, and sentences to one vector.
    states = Runs(sentence_tokens)(bilstm(units)(words, mask=mask))
    word_mask = Runs(sentence_tokens)(mask)
    sentences = AttentionPooling(2 * units)(states, mask=word_mask)
    sentence_mask = ops.any(word_mask, -1)
    sentences = bilstm(units)(sentences, mask=sentence_mask)
    facts = AttentionPooling(2 * units)(sentences, mask=sentence_mask)

    # Select the likeliest articles, and encode them with the facts as the query.
    svms = TfidfLinear(
        vocabulary_size,
        num_articles,
        min(vocabulary_size - 1, 1024),
        trainable=False,
        name="articles",
    )
    top_ids = ops.top_k(svms(tokens), min(top_articles, num_articles))[1]
    law, law_mask = embed_tokens(
        Table(num_articles, article_tokens, name="law")(tokens), embedding, dropout
    )
    law = ops.take(bilstm(units)(law, mask=law_mask), top_ids, axis=0)
    law_mask = ops.take(law_mask, top_ids, axis=0)
    articles = AttentionPooling(units)(law, mask=law_mask, query=facts)
    article_summary, attention = AttentionPooling(2 * units, return_weights=True)(
        bilstm(units)(articles), query=facts
    )

    x = layers.Concatenate()([facts, article_summary])
    for size in (3 * units, 2 * units):
        x = layers.Dense(size, activation="relu")(x)
    logits = charge_logits(x, num_charges, dropout)
    logits = HintLoss(article_weight)([logits, attention[..., 0], top_ids + 1, hints])
    return keras.Model({"tokens": tokens, "hints": hints}, logits, name="fact_law_attention")
