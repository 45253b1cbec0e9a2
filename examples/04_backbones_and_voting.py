"""Tutorial 4: train two heads on a frozen RoBERTa, let them vote, and export the ensemble.

    python examples/04_backbones_and_voting.py

It downloads RoBERTa (500 MB) once, and takes a few minutes on a CPU. It writes `features/`,
`fusion.png` and `saved_models/my_ensemble/` in the current folder.
"""

import random
from pathlib import Path

import keras
import numpy as np
from matplotlib.figure import Figure

import legal_keras as lk

keras.utils.set_random_seed(0)

# 1. Some documents. These are invented; `lk.data.read_entities` reads yours.
NAMES = ["Meera Talwar", "K. Nambiar", "Devika Rao", "Imran Qureshi", "Anand Hegde", "S. Basu"]
FORMS = ["{} was fined {} with costs.", "The court told {} to pay {}.", "{} claims {} as damages."]


def document() -> lk.Document:
    mentions = {"PARTY": random.choice(NAMES), "AMOUNT": f"Rs. {random.randint(1, 99)},000"}
    text = random.choice(FORMS).format(*mentions.values())
    spans = [(text.index(x), text.index(x) + len(x), label) for label, x in mentions.items()]
    return lk.Document(text, [lk.Entity(*span) for span in spans])


train, dev = [document() for _ in range(80)], [document() for _ in range(20)]

# 2. Two heads on one backbone. It is frozen, so its outputs are computed once, kept in `features/`
#    and shared. Layers past the last that is read are never run. With a GPU, leave out `frozen` and
#    `cache` to fine-tune it all; `backbone=` takes any other BERT, RoBERTa or ALBERT.
members = []
for architecture in ("roberta-bilstm", "roberta-idcnn"):
    tagger = lk.EntityTagger.create(architecture, train, frozen=True, layers=(2, 4))
    batches = tagger.dataset(train, training=True, cache="features")
    tagger.model.fit(batches, epochs=3, shuffle=False, verbose=2)
    members.append(tagger)

# 3. Vote. An ensemble is a tagger like any other, and runs a shared backbone once.
ensemble = lk.EntityEnsemble(members, vote="probability")
print(ensemble.evaluate(dev))

# 4. Export, serve and call. The export holds the backbone and its tokenizer, and takes plain text.
print("Exported to", ensemble.export("saved_models/my_ensemble"))
with (
    lk.serving.Server("saved_models", port=0) as server,
    lk.serving.Client(server.address, "my_ensemble") as client,
):
    [served] = client.predict(["Leela Menon was fined Rs. 250,000 for contempt."])
print(lk.views.entities_text(served, colour=False))

# 5. Which layers does a head rely on? `LayerFusion` weighs them anew at each token. Here are the
#    weights of a preset, which was trained the same way, by the type that it gives the token.
preset = lk.load("indian_ner_roberta_bilstm")
judgment = Path(__file__).with_name("judgment.txt").read_text(encoding="utf-8")
weights, types = [], []
for inputs, tags in preset.dataset(preset.predict([judgment]), batch_size=1):
    names = sorted(name for name in inputs if name.startswith("layer_"))
    real = np.array(inputs["gaps"]) > 0
    states = [np.array(inputs[name]) for name in names]
    weights += [*np.array(preset.model.get_layer("fusion").layer_weights(states))[real]]
    types += [preset.tag_names[tag][2:] or "No entity" for tag in np.array(tags)[real]]

rows = sorted(set(types), key=lambda name: (name != "No entity", name))
means = np.array([np.mean(weights, axis=0, where=np.equal(types, x)[:, None]) for x in rows])
figure = Figure(figsize=(7.5, 4), layout="constrained")
axes = figure.subplots()
for name, share, end in zip(names, means.T, means.cumsum(axis=1).T, strict=True):
    axes.barh(rows, share, left=end - share, label=f"Layer {int(name[-2:])}")
axes.set(xlim=(0, 1), xlabel="Mean weight", title="RoBERTa's layers, as a trained head fuses them")
axes.invert_yaxis()
figure.legend(loc="outside right center", frameon=False)
figure.savefig("fusion.png")
