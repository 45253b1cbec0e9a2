"""Times spaCy's default CNN recogniser on a JSON list of texts, for `tagging_speed.py`.

It has our 14 labels, and is not trained: it takes one step a token whatever its weights.
"""

import json
import sys
import time

import spacy

if __name__ == "__main__":
    job = json.load(sys.stdin)
    nlp = spacy.blank("en")
    recogniser = nlp.add_pipe("ner")
    for label in job["labels"]:
        recogniser.add_label(label)
    nlp.initialize()
    nlp(job["texts"][0])
    seconds = {}
    for processes in (1, 2):
        began = time.perf_counter()
        for _ in nlp.pipe(job["texts"], batch_size=4, n_process=processes):
            pass
        seconds[processes] = time.perf_counter() - began
    print(json.dumps(seconds))
