"""Writes the list of words that tells "Proce-dure" from "Income-tax" at the end of a line.

python -m recipes.word_list --data DATA --out legal_keras/data/hyphenation/words.txt
"""

import argparse
import re
from collections import Counter
from pathlib import Path

from recipes.judgments import read_judgments

MIN_JUDGMENTS = 3
HEADER = f"""\
# The words that at least {MIN_JUDGMENTS} Indian judgments use, commonest first. A word that often
# has a hyphen, such as "co-operative", is left out. recipes/word_list.py writes this file.
# The judgments are those from which `indian_ner` learned its word vectors; see its card.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()

    whole: Counter[str] = Counter()
    hyphenated: Counter[str] = Counter()
    for document in read_judgments(args.data, held_out=False):
        text = re.sub(r"[-\xad]\s*", "-", document.text.lower())
        whole.update(set(re.findall(r"(?<![-\w])[a-z]{2,}(?![-\w])", text)))
        hyphenated.update({a + b for a, b in re.findall(r"\b([a-z]+)-(?=([a-z]+))", text)})
    words = [x for x, count in whole.items() if count >= max(MIN_JUDGMENTS, 2 * hyphenated[x])]
    words.sort(key=lambda word: (-whole[word], word))
    args.out.write_text(HEADER + "\n".join(words) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
