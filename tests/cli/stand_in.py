"""Models that need no TensorFlow, for tests of what the commands do around a model.

`python -m tests.cli.stand_in SIGNAL N ARGUMENT...` runs a command with them, and sends itself the
signal in the Nth batch. A signal of 0 is none.
"""

import os
import re
import sys
import zlib
from dataclasses import replace

from legal_keras import Entity, briefs
from legal_keras.cli import main
from legal_keras.cli.corpus import run
from legal_keras.data.sentences import RoleDocument, Sentence


class StandIn:
    """Marks "Section N". As with a real model, the last digits of a score depend on the batch."""

    def __init__(self):
        self.batches = []
        self.before_batch = lambda number, documents: None

    @property
    def rows(self):
        return sum(map(len, self.batches))

    def predict(self, documents, **options):
        self.before_batch(len(self.batches) + 1, documents)
        self.batches.append([x.id for x in documents])
        noise = zlib.crc32("".join(x.text for x in documents).encode(errors="replace")) / 2**52
        return [replace(x, entities=self._entities(x.text, 0.9 + noise)) for x in documents]

    def _entities(self, text, score):
        found = re.finditer(r"Section \d+", text)
        return [Entity(*x.span(), "PROVISION", x[0], score) for x in found]

    def stop_at(self, batch):
        """Forgets the batches so far, and presses Ctrl-C as a later one begins."""

        def interrupt(number, documents):
            if number == batch:
                raise KeyboardInterrupt

        self.batches, self.before_batch = [], interrupt


class RoleStandIn:
    """Takes each line as a sentence, and labels it by its wording."""

    def __init__(self):
        self.texts = []

    def predict(self, texts):
        self.texts += texts
        return [RoleDocument(text, self._sentences(text)) for text in texts]

    def _sentences(self, text):
        def label(line):
            return "ISSUE" if "?" in line else "RPC" if "allowed" in line else "FAC"

        lines = re.finditer(r"\w.*[^\s\u200b]", text)
        return [Sentence(*line.span(), label(line[0])) for line in lines]


if __name__ == "__main__":
    signal_number, batch = map(int, sys.argv[1:3])
    model = StandIn()
    model.before_batch = lambda number, _: number == batch and os.kill(os.getpid(), signal_number)
    run.load_model = lambda name: model
    briefs._load_preset = lambda name: RoleStandIn()
    main(sys.argv[3:])
