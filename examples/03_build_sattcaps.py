"""Tutorial 3: build SAttCaps from the layers, fit it with Adam and then SGD, export it, call it.

    python examples/03_build_sattcaps.py

It writes `curves.png` and `saved_models/my_charges/` in the current folder.
"""

import random

import keras
from keras import layers
from matplotlib.figure import Figure

import legal_keras as lk

keras.utils.set_random_seed(0)

# 1. Some cases. These are invented; `lk.data.read_cases` reads yours from CAIL2018 or CSV files.
ARTICLES = {"盗窃": ["264"], "诈骗": ["266"], "故意伤害": ["234"], "危险驾驶": ["133之一"]}
ACTS = {
    "盗窃": ["趁无人之机窃取他人手机", "撬开门锁盗走现金", "在车上扒窃乘客钱包"],  # theft
    "诈骗": ["虚构身份骗取他人现金", "谎称能安排工作骗得钱款", "以假手机骗取货款"],  # fraud
    "故意伤害": ["持木棍将他人打成轻伤", "因口角殴打乘客致其骨折", "用刀刺伤他人"],  # assault
    "危险驾驶": ["醉酒后驾驶汽车", "酒后驾车被民警查获", "驾驶摩托车追逐竞驶"],  # drunk driving
}
PLACES = ["在某小区", "在车站附近", "在县城一商店门口", "在村口"]
ENDINGS = ["后被抓获", "次日投案", "其家属已赔偿损失", "到案后如实供述"]


def case() -> lk.Case:
    charge = random.choice(list(ACTS))
    fact = "，".join(random.choice(parts) for parts in (PLACES, ACTS[charge], ENDINGS))
    return lk.Case(f"被告人某甲{fact}。", [charge])


train, dev = [case() for _ in range(160)], [case() for _ in range(60)]


# 2. The model of the paper's figure 2, made small. It takes token ids, in an input named "tokens",
#    and gives logits. The mask of the embedding reaches the routing, so padding changes nothing.
def build(vocabulary_size: int, num_charges: int) -> keras.Model:
    tokens = keras.Input((None,), dtype="int32", name="tokens")
    words = layers.Embedding(vocabulary_size, 16, mask_zero=True)(tokens)
    low = lk.layers.Bidirectional(layers.LSTM(16, return_sequences=True))(words)
    high = lk.layers.SelfAttentiveRouting(num_capsules=4, capsule_dim=8, name="routing")(low)
    return keras.Model({"tokens": tokens}, layers.Dense(num_charges)(layers.Flatten()(high)))


# 3. A predictor learns the labels and a SentencePiece vocabulary from the cases, calls your
#    function, and starts its embedding from word2vec. So few cases want a small vocabulary.
predictor = lk.ChargePredictor.create(build, train, articles=ARTICLES, vocabulary_size=100)

# 4. Train with plain Keras; `predictor.fit(train, dev)` would do steps 4 and 6 for you. From the
#    epoch with the index 5 on, the callback swaps in SGD, with Adam's momentum and step length.
model = predictor.model
model.compile(
    optimizer=keras.optimizers.Adam(0.005),
    loss=lk.losses.SparseFocalLoss(from_logits=True),
    metrics=["accuracy"],
)
switch = lk.callbacks.AdamToSGD(switch_epoch=5)
history = model.fit(
    predictor.dataset(train, training=True, seed=0),
    validation_data=predictor.dataset(dev),
    epochs=8,
    callbacks=[switch],
    shuffle=False,  # the data set shuffles itself
    verbose=2,
).history

# 5. Plot the curves, with the switch marked.
figure = Figure(figsize=(9, 3.5), layout="constrained")
epochs = range(1, len(history["loss"]) + 1)
for axes, name in zip(figure.subplots(1, 2), ("loss", "accuracy"), strict=True):
    axes.plot(epochs, history[name], marker="o", label="train")
    axes.plot(epochs, history[f"val_{name}"], marker="o", label="dev")
    label = f"Adam to SGD, at the learning rate {switch.sgd_rate:.2g}"
    axes.axvline(switch.switched_at + 0.5, color="grey", linestyle="--", label=label)
    axes.set(xlabel="epoch", ylabel=name)
    axes.legend()
figure.savefig("curves.png")

# 6. The focal loss leaves a model underconfident, so fit its probabilities to held-out cases.
predictor.calibrate(dev)

# 7. Export, serve and call. The tokeniser is inside the export, so a client sends plain text.
print("Exported to", predictor.export("saved_models/my_charges"))
with (
    lk.serving.Server("saved_models", port=0) as server,
    lk.serving.Client(server.address, "my_charges") as client,
):
    [prediction] = client.predict(["被告人某乙在商店门口窃取他人钱包。"])
print(lk.views.charges_text(prediction))
