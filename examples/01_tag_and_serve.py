"""Tutorial 1: tag a judgment, export the model, and call it over gRPC.

    python examples/01_tag_and_serve.py

It writes `saved_models/indian_ner/` and `judgment.html` in the current folder.
"""

import sys
from pathlib import Path

import legal_keras as lk

text = Path(__file__).with_name("judgment.txt").read_text(encoding="utf-8")

# 1. Tag. The preset ships in the package, so nothing is downloaded. A text may be a sentence or a
#    whole judgment. Leave its line breaks in: the layout helps to tell the parties apart.
tagger = lk.load("indian_ner")
[document] = tagger.predict([text])

# 2. Read the answer. Offsets index your own text, and a score is the probability of the span.
for entity in document.entities:
    assert text[entity.start : entity.end] == entity.text
    print(f"{entity.label:<13}{entity.score:5.0%}  {' '.join(entity.text.split())}")

# 3. Look at it, in the terminal and as a page.
print(lk.views.entities_text(document, colour=sys.stdout.isatty()))
Path("judgment.html").write_text(lk.views.entities_html([document]), encoding="utf-8")

# 4. Export. The SavedModel takes strings and gives entities, so its clients need no Python.
#    Each export writes the next numbered version.
print("Exported to", tagger.export("saved_models/indian_ner"))

# 5. Serve and call. `Server` is what `legal-keras serve` runs, and port 0 takes any free port.
#    The same client talks to the stock TensorFlow Serving image: see docs/serving.md.
with (
    lk.serving.Server("saved_models", port=0) as server,
    lk.serving.Client(server.address, "indian_ner") as client,
):
    [served] = client.predict([text])
print(f"{server.address} found {len(served.entities)} entities")
