"""Tutorial 2: build a CRF model of your own, train it, and have it answer in entities over gRPC.

    python examples/02_your_own_crf.py

It writes `my_crf.keras`, `log.csv`, `my_crf/` and `saved_models/my_crf/` in the current folder. It
trains on TensorFlow or JAX; the last step needs TensorFlow.
"""

import random

import keras
import numpy as np

import legal_keras as lk

keras.utils.set_random_seed(0)

# 1. Some documents. These are invented; `lk.data.read_entities` reads yours. "of" and "the" occur
#    both inside entities and outside them, so a word alone does not give its tag.
PHRASES = {
    "COURT": ["High Court of Delhi", "High Court of Madras", "Supreme Court", "Court of Session"],
    "STATUTE": ["Code of Civil Procedure", "Transfer of Property Act", "Arms Act"],
    None: ["held that", "the order of the", "under the", "an act of", "came to court from Delhi"],
}


def document() -> lk.Document:
    text, entities = "", []
    for label in random.choices(list(PHRASES), weights=[1, 1, 2], k=random.randint(2, 5)):
        phrase = random.choice(PHRASES[label])
        if label:
            entities.append(lk.Entity(len(text), len(text) + len(phrase), label))
        text += f"{phrase} "
    return lk.Document(text, entities)


train, dev = [document() for _ in range(400)], [document() for _ in range(60)]


# 2. The model. Its input is named "words"; it could also ask for "affixes", "shapes" or "gaps". Any
#    layers may come before the CRF, if they pass the mask on. Given BIO names, the CRF never
#    decodes an I- tag that does not follow its own B- or I-.
def build(vocabulary_size: int, tag_names: list[str]) -> lk.models.CRFModel:
    words = keras.Input((None,), dtype="int32", name="words")
    x = keras.layers.Embedding(vocabulary_size, 16, mask_zero=True)(words)
    x = lk.layers.IDCNN(32, iterations=2)(x)
    outputs = lk.layers.CRF(len(tag_names), tag_names=tag_names)(x)
    return lk.models.CRFModel({"words": words}, outputs)


# 3. A tagger learns the labels and the vocabulary from the data, and then calls your function.
tagger = lk.EntityTagger.create(build, train)

# 4. Train. `fit` keeps the epoch with the best F1 on `dev`, and takes any Keras callbacks.
history = tagger.fit(
    train,
    dev,
    epochs=8,
    learning_rate=0.01,
    augment=False,
    callbacks=[
        keras.callbacks.EarlyStopping("dev_f1", mode="max", patience=2),
        keras.callbacks.ModelCheckpoint("my_crf.keras", "dev_f1", mode="max", save_best_only=True),
        keras.callbacks.CSVLogger("log.csv"),
    ],
    verbose=0,
)
print(f"F1 on dev after each epoch: {[round(100 * epoch['dev_f1']) for epoch in history]}")
tagger.save("my_crf")  # for `lk.load`, and for `legal-keras ner --model my_crf`

# 5. The checkpoint is a plain Keras model, which reloads with no `custom_objects`. `tags` is its
#    best sequence, and `marginals` says how sure each tag is.
sample = "under the High Court of Delhi held that an act of Arms Act"
model = keras.saving.load_model("my_crf.keras")
[(inputs, _)] = tagger.dataset([lk.Document(sample)], batch_size=1).as_numpy_iterator()
outputs = model.predict(inputs, verbose=0)
marginals = np.array(model.crf.marginals(outputs["potentials"], outputs["mask"]))
for word, tag, probabilities in zip(sample.split(), outputs["tags"][0], marginals[0], strict=False):
    print(f"{word:<8}{tagger.tag_names[tag]:<11}{probabilities[tag]:.2f}")

# 6. Export, serve and call. The tokeniser is inside the export, so a client sends plain text.
if keras.backend.backend() == "tensorflow":
    print("Exported to", tagger.export("saved_models/my_crf"))
    with (
        lk.serving.Server("saved_models", port=0) as server,
        lk.serving.Client(server.address, "my_crf") as client,
    ):
        [served] = client.predict([sample])
    print(lk.views.entities_text(served))
