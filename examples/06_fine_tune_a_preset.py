"""Tutorial 6: teach `indian_ner` a new label from a few sentences, and keep its old labels.

    python examples/06_fine_tune_a_preset.py

It takes about a minute on a CPU, and writes `my_amounts/` in the current folder. With your own
files, this command does the same:

    legal-keras train indian_ner --train train.jsonl --dev dev.jsonl --out my_amounts
"""

from pathlib import Path

import keras

import legal_keras as lk

keras.utils.set_random_seed(0)
here = Path(__file__).parent

# 1. Forty invented sentences, in which only sums of money are marked. They also name courts, dates
#    and statutes. A label that the data never marks counts as unknown there, so you need not mark
#    those. A label that you do mark must be marked wherever it occurs.
documents = lk.data.read_entities(here / "amounts.jsonl")
train, dev = documents[:32], documents[32:]

# 2. Note what the preset finds in a judgment, to compare later.
tagger = lk.load("indian_ner")
judgment = (here / "judgment.txt").read_text(encoding="utf-8")
[before] = tagger.predict([judgment])

# 3. Fine-tune. `fit` adds the label AMOUNT and keeps the epoch that scores best on `dev`. The
#    preset's own weights move slowly, and a copy of the preset teaches them to keep their answers.
history = tagger.fit(train, dev, epochs=10, verbose=0)
print(f"F1 of AMOUNT on dev: {100 * max(epoch['dev_f1'] for epoch in history):.0f}")

# 4. Check that the old labels are kept, on a text that training did not see.
[after] = tagger.predict([judgment])
kept = lk.evaluation.score_entities([before], [after]).overall
print(f"It still finds {kept.correct} of the preset's {kept.support} entities in the judgment.")

# 5. Save and use it. The folder works in place of a preset's name, as in `ner --model my_amounts`.
tagger.save("my_amounts")
sentence = "On 5 April 2022 she was fined Rs. 7,500 under Section 138 of the Stamp Act."
[document] = lk.load("my_amounts").predict([sentence])
print(lk.views.entities_text(document, colour=False))
