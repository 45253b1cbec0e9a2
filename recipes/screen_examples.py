"""Makes the texts that train the screen for crimes, so that their style does not give them away.

The real civil cases have no 被告人 or 检察院, nearly always have 原告, and are longer than the
criminal ones. So both kinds get other titles and headings, and are cut to the same lengths.
"""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import legal_keras as lk
from legal_keras.data.cases import HAN
from legal_keras.data.names import SURNAMES

CRIME, CIVIL, UNRELATED = "crime", "civil", "unrelated"
CRIME_INSIDE = "crime inside"  # a text of which only one passage tells of a crime
Example = tuple[str, str]  # one of those kinds, and a text

_TITLE = re.compile("被告人|被告单位|犯罪嫌疑人|被害人|被?上诉人|自诉人|原、?被告|原告人?|被告")
# The opening of an account, such as 某县人民检察院指控： or 本院经审理认定事实如下：.
_HEADING = re.compile(r"^[^，,。：:]{0,25}(指控|查明|认定|诉称)[^，,。：:\d]{0,6}[，,：:]?")
_PROSECUTOR = re.compile("(?:人民检察院|检察院|公诉机关)(?:指控|认为)?")
_TITLES = ["被告人", "被告人", "被告", "原告", "被害人", "上诉人"]
_HEADINGS = [
    "公诉机关指控：",
    "某县人民检察院指控，",
    "经审理查明：",
    "本院经审理认定事实如下：",
    "原告诉称：",
]
# When and where an act took place, such as 2020年5月6日15时许，被告人某甲在某商场内，.
_SCENE = re.compile(
    r"\d{4}年[^，,。]{2,20}[日时许晨晚午右间][，,]"
    r"(?:被告人[^，,。]{2,4}(?:在|来到|到)[^，,。]{2,20}(?:内|附近|门口|路段|处|家中)[，,])?"
)
_PRONOUNS = ["甲", "乙", "某甲", "某乙", "他", "我", "对方"]
# A sentence ends at a stop. In texts that have lost their stops, it ends before a date.
_SENTENCE_END = re.compile(r"(?<=[。；;！？\n])|(?=\d{4}年)(?<=[^\d，,：:于至自在从到])")
_MAX_CHARACTERS = 900


class Examples:
    """Makes training examples from real criminal cases, real civil facts and invented texts."""

    def __init__(
        self,
        cases: Sequence[lk.Case],
        civil: Sequence[str],
        invented: Sequence[Example],
        rng: random.Random,
    ) -> None:
        cues = _cues(cases)
        self._cases = [_find_offence(case.fact, cues[case.charges[0]]) for case in cases]
        self._charges = [case.charges[0] for case in cases]
        self._civil = [sentences(text) for text in civil]
        self._scenes = [x[0] for case in cases if (x := _SCENE.search(case.fact))] or [""]
        innocent = [*civil[:300], *(text for kind, text in invented if kind != CRIME)]
        self._pairs = sorted(_bigrams(" ".join(innocent)))
        self._invented, self._rng = invented, rng

    def make_epoch(self) -> list[Example]:
        """Returns new variants of the texts, shuffled."""
        rng = self._rng
        crimes = [self._window(parts, offence) for parts, offence in self._cases]
        examples = [(CRIME, text) for text in crimes]
        examples += [(CRIME, "".join(parts)) for parts, _ in self._cases if rng.random() < 0.3]
        # The shortest account of a crime is its name.
        examples += [(CRIME, f"某甲{x}") for x in self._charges if rng.random() < 0.15]
        for parts in self._civil:
            # The story is most often near the start.
            places = (int(rng.random() ** 2 * len(parts)) for _ in range(3))
            examples += [(CIVIL, self._window(parts, place)[:300]) for place in places]
            examples += [(CIVIL, self._clauses(rng.choice(parts))), (CIVIL, self._stretch(parts))]
        for kind, text in self._invented:
            # Real cases are a poor guide to short texts, above all to those that tell of no crime.
            copies = 6 if kind != CRIME else 4 if len(text) < 50 else 1
            examples += [(kind, self._invented_variant(kind, text)) for _ in range(copies)]
        examples += self._joined(crimes)
        # There are few unrelated texts. Nonsense teaches that everyday words alone are no crime.
        for _ in range(len(crimes) // 3):
            pairs = rng.choices(self._pairs, k=rng.randint(1, 20))
            examples.append((UNRELATED, "某甲" + "".join(pairs)))
        examples = [(kind, _restyle(text, rng)) for kind, text in examples]
        rng.shuffle(examples)
        return examples

    def _joined(self, crimes: list[str]) -> list[Example]:
        """Returns long texts that tell of no crime, and as many that tell of one in one place."""
        rng, invented, examples = self._rng, defaultdict(list), []
        for kind, text in self._invented:
            invented[kind].append(text)
        for _ in range(len(self._civil) // 2):
            kind = rng.choice([CIVIL, UNRELATED])
            parts = rng.choices(invented[kind], k=rng.randint(2, 16))
            examples.append((kind, "".join(parts)))
            if kind == CIVIL:
                parts = sentences(self._stretch(rng.choice(self._civil)))
            parts.insert(
                rng.randint(0, len(parts)), rng.choice(rng.choice([crimes, invented[CRIME]]))
            )
            examples.append((CRIME_INSIDE, "".join(parts)))
        return examples

    def _invented_variant(self, kind: str, text: str) -> str:
        """May set a real case's scene before the text, or cut one that tells of no crime."""
        chance = self._rng.random()
        if chance < 0.3:
            return self._rng.choice(self._scenes) + re.sub(r"^\d{4}年[^，]*，", "", text)
        return self._clauses(text) if chance > 0.8 and kind != CRIME else text

    def _clauses(self, text: str) -> str:
        parts = re.split("[，,]", text)
        return self._window(parts, self._rng.randrange(len(parts)))

    def _window(self, parts: list[str], place: int) -> str:
        """Returns one to three sentences in a row, which include the one at `place`."""
        size = self._rng.randint(1, 3)
        start = max(place - self._rng.randrange(size), 0)
        return "".join(parts[start : start + size])

    def _stretch(self, parts: list[str]) -> str:
        text = "".join(parts)
        start = self._rng.randint(0, max(len(text) - _MAX_CHARACTERS, 0))
        return text[start : start + _MAX_CHARACTERS]


def sentences(text: str) -> list[str]:
    """Splits a text into sentences."""
    return [x for x in _SENTENCE_END.split(text) if x.strip()]


def without_titles(text: str) -> str:
    """Removes the heading, the prosecutor and the parties' titles."""
    return _TITLE.sub("", _PROSECUTOR.sub("", _HEADING.sub("", text)))


def _restyle(text: str, rng: random.Random) -> str:
    """Keeps, removes, swaps or names the parties' titles, and may change the heading."""
    if rng.random() < 0.2:
        return text
    text = _PROSECUTOR.sub("", _HEADING.sub("", text))
    if not _TITLE.search(text):
        text = re.sub(f"(?=[{SURNAMES}]某)|(?<!某)(?=某?甲)", "被告", text, count=rng.randint(0, 1))
    names = [rng.choice(SURNAMES) + "某" for _ in range(4)]
    choices = rng.choice([[""], _TITLES, ["被告人", ""], names, [*names, *_PRONOUNS]])
    titles: dict[str, str] = defaultdict(lambda: rng.choice(choices))
    text = _TITLE.sub(lambda title: titles[title[0]], text)
    return rng.choice(_HEADINGS) + text if rng.random() < 0.3 else text


def _find_offence(fact: str, cues: dict[str, float]) -> tuple[list[str], int]:
    """Returns a case's sentences, and the index of the one that is most typical of its charge."""
    parts = sentences(fact[:_MAX_CHARACTERS])
    # The prosecutor's conclusion and the list of evidence name the offence, but do not tell it.
    scores = [
        0 if re.search("认为|证据|证言|刑法", x) else math.fsum(cues.get(y, 0) for y in _bigrams(x))
        for x in parts
    ]
    return parts, scores.index(max(scores))


def _cues(cases: Sequence[lk.Case]) -> dict[str, dict[str, float]]:
    """Returns how typical of each charge its bigrams are, as their terms of a KL divergence."""
    own: dict[str, Counter[str]] = defaultdict(Counter)
    overall, sizes = Counter[str](), Counter(case.charges[0] for case in cases)
    for case in cases:
        bigrams = _bigrams(case.fact[:_MAX_CHARACTERS])
        own[case.charges[0]].update(bigrams)
        overall.update(bigrams)
    return {
        charge: {
            bigram: n * math.log(n / sizes[charge] * len(cases) / overall[bigram])
            for bigram, n in counts.items()
            if n > max(1, sizes[charge] / 10)
        }
        for charge, counts in own.items()
    }


def _bigrams(text: str) -> set[str]:
    return set(re.findall(f"(?=([{HAN}]{{2}}))", text))
