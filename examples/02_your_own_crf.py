"""Tutorial 2: build a CRF model of your own, and train it with plain `fit`.

It runs on TensorFlow or JAX, and writes `my_crf.keras` in the current folder.
"""

import random

import keras
import numpy as np

import legal_keras as lk

keras.utils.set_random_seed(0)

# 1. Some data. These sentences are invented; yours would come from a file. "of" and "the" occur
#    both inside entities and outside them, so a word alone does not give its tag.
PHRASES = {
    "COURT": ["High Court of Delhi", "High Court of Madras", "Supreme Court", "Court of Session"],
    "STATUTE": ["Code of Civil Procedure", "Transfer of Property Act", "Arms Act"],
    "O": ["held that", "the order of the", "under the", "an act of", "came to court from Delhi"],
}
TAGS = ["O", "B-COURT", "I-COURT", "B-STATUTE", "I-STATUTE"]
WORDS = [
    "",
    *sorted({word for kind in PHRASES.values() for p in kind for word in p.lower().split()}),
]


def sentence() -> tuple[list[int], list[int]]:
    words, tags = [], []
    for kind in random.choices(list(PHRASES), weights=[1, 1, 2], k=random.randint(2, 5)):
        for position, word in enumerate(random.choice(PHRASES[kind]).lower().split()):
            words.append(WORDS.index(word))
            tags.append(TAGS.index(kind if kind == "O" else f"{'I' if position else 'B'}-{kind}"))
    return words, tags


# Word id 0 is padding. It may be on either side, and its tags are ignored.
x, y = map(keras.utils.pad_sequences, zip(*(sentence() for _ in range(600)), strict=True))

# 2. The model. Any layers may come before the CRF. Given BIO names, it never decodes an I- tag
#    that does not follow its own B- or I-.
tokens = keras.Input((None,), dtype="int32")
words = keras.layers.Embedding(len(WORDS), 16, mask_zero=True)(tokens)
features = lk.layers.IDCNN(32, iterations=2)(words)
model = lk.models.CRFModel(tokens, lk.layers.CRF(len(TAGS), tag_names=TAGS)(features))

# 3. Train. A `CRFModel` brings its own loss; optimizers, metrics and callbacks are Keras' own.
model.compile(optimizer=keras.optimizers.Adam(0.01), metrics=[lk.metrics.EntityF1(TAGS)])
model.fit(
    x,
    y,
    epochs=20,
    validation_split=0.2,
    callbacks=[
        keras.callbacks.EarlyStopping("val_entity_f1", patience=3),
        keras.callbacks.ModelCheckpoint("my_crf.keras", "val_entity_f1", save_best_only=True),
    ],
    verbose=2,
)

# 4. Reload the best epoch. Importing legal_keras is enough: no `custom_objects`.
model = keras.saving.load_model("my_crf.keras")

# 5. Predict. `tags` is the best sequence, and `marginals` says how sure each tag is.
sample = "under the high court of delhi held that an act of arms act"
query = sample.split()
outputs = model.predict(np.array([[WORDS.index(word) for word in query]]), verbose=0)
marginals = np.array(model.crf.marginals(outputs["potentials"], outputs["mask"]))
for word, tag, probabilities in zip(query, outputs["tags"][0], marginals[0], strict=True):
    print(f"{word:<8}{TAGS[tag]:<11}{probabilities[tag]:.2f}")
