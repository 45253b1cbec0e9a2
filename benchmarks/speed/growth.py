"""Shows that ten times the input takes about ten times as long to link, to summarise or to read.

python -m benchmarks.speed.growth [KIND...]

Each kind of input is an invented judgment or web page that has very many of one thing. The exit
status is 1 if any of them takes over 13 times as long.
"""

import argparse
import random
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice, permutations

from legal_keras.briefs.assembly import assemble
from legal_keras.data import Document, Entity, Sentence
from legal_keras.data.formats.web import html_text
from legal_keras.linking import link

MAX_RATIO = 13
REPEATS = 3
HEADING = "IN THE HIGH COURT OF KERALA\nAnil Rao\nversus\nState of Kerala\nJUDGMENT\n"
OPENING = "1. The appeal is heard on the papers that were filed by both of the parties.\n"
SUBJECTS = (
    "Canal Forest Harbour Market Railway Salt Timber Village Water Wharf Bridge Cattle Dairy Ferry "
    "Grain Hostel Jute Library Museum Nursery Orchard Pilgrim Quarry Rubber Silk"
)

Part = str | tuple[str, str]  # plain text, or an entity's text and label


def judgment(parts: Iterable[Part], heading: str = HEADING + OPENING) -> Document:
    """Joins text and entities into a tagged document."""
    texts, entities, end = [heading], [], len(heading)
    for part in parts:
        text, label = (part, "") if isinstance(part, str) else part
        if label:
            entities.append(Entity(end, end + len(text), label))
        texts.append(text)
        end += len(text)
    return Document("".join(texts), entities)


def words(count: int, syllables: int = 6) -> list[str]:
    """Returns distinct invented words, such as "Kadomirusela"."""
    rng, found = random.Random(0), {}
    sounds = [consonant + vowel for consonant in "bdghjklmnprstv" for vowel in "aeiou"]
    while len(found) < count:
        found["".join(rng.choices(sounds, k=syllables)).capitalize()] = None
    return list(found)


def citation(number: int) -> str:
    """Returns a different citation for each number."""
    return f"({1970 + number % 50}) {1 + number // 50 % 20} SCC {1 + number // 1000}"


def sentences(label: str, entities: Iterable[str], after: str = ".\n") -> list[Part]:
    """Returns a sentence for each entity."""
    return [part for text in entities for part in ("We turn to ", (text, label), after)]


def one_name(count: int) -> Document:
    cases = (f"Devika Rao v. State of Goa, {citation(n)}" for n in range(count))
    return judgment(sentences("PRECEDENT", cases))


def one_name_also_uncited(count: int) -> Document:
    name = "Devika Rao v. State of Goa"
    cases = (text for n in range(count) for text in (f"{name}, {citation(n)}", name))
    return judgment(sentences("PRECEDENT", cases))


def one_case(count: int) -> Document:
    name = "Devika Rao v. State of Goa"
    cases = (
        text for n in range(count) for text in (f"{name}, AIR 1969 SC 1 : {citation(n)}", name)
    )
    return judgment(sentences("PRECEDENT", cases))


def names_that_open_alike(count: int) -> Document:
    cases = (f"Ram {word} v. State of Goa" for word in words(count))
    return judgment(sentences("PRECEDENT", cases))


def supra(count: int) -> Document:
    cases = (f"{word} v. State of Goa, {citation(n)}" for n, word in enumerate(words(count)))
    later = (f"It was so held in {word} (supra).\n" for word in words(count))
    return judgment([*sentences("PRECEDENT", cases), *later])


def one_endless_entity(count: int) -> Document:
    cases = "; ".join(f"{word} v. State of Goa" for word in words(count))
    return judgment(sentences("PRECEDENT", [cases]))


def footnotes(count: int) -> Document:
    parts: list[Part] = []
    for n, word in enumerate(words(count)):
        note = f"[{n % 900 + 1}]"
        parts += [
            "See ",
            (f"{word} v. State of Goa", "PRECEDENT"),
            f"{note}.\n{note} {citation(n)}\n",
        ]
    return judgment(parts)


def statutes(count: int) -> Document:
    return judgment(
        f"Section 4 of the {word} Act, {1900 + n % 120} applies. See Section 4, and Section "
        f"{5 + n % 900} too. The Act is silent, as is the {1900 + n % 120} Act, and Rule 2 fails.\n"
        for n, word in enumerate(words(count))
    )


def statutes_that_share_words(count: int) -> Document:
    titles = list(islice(permutations(SUBJECTS.split(), 3), 13_800))
    chosen = random.Random(0).sample(titles, count)
    return judgment(f"Section 4 of the {' '.join(title)} Act applies.\n" for title in chosen)


def acronyms(count: int) -> Document:
    return judgment(
        f"Under the {word} Act, 1990 (for short '{word[:9].upper()}') it fails. Section 4 of "
        f"{word[:9].upper()} says so.\n"
        for word in words(count)
    )


def one_endless_footnote(count: int) -> Document:
    markers = (f"See the {word} Act[1].\n" for word in words(count))
    return judgment([*markers, "[1] " + "It is repealed. " * count])


def one_list_of_provisions(count: int) -> Document:
    numbers = "".join(f"{1 + n % 900}, " for n in range(count))
    return judgment([f"Sections {numbers}13(1)(a)(i){', (b)(ii)' * count} of the Arms Act apply."])


def people(label: str, count: int) -> Document:
    names = [
        f"{first} {last}" for first, last in zip(words(count, 3), words(count, 4), strict=True)
    ]
    later = (f"{name[0]}. {name.split()[1]}" for name in names)
    parts = sentences(label, names, ". Sd/-\n") + sentences("OTHER_PERSON", later)
    return judgment(parts, heading=OPENING)


def repeated(text: str, count: int) -> Document:
    return judgment([("A v. B" + text * count + " C", "PRECEDENT"), " Section 1", text * count])


def labelled(role: str, wording: str, count: int) -> tuple[Document, list[Sentence]]:
    """Returns a judgment of many sentences in one role, each with a word of its own."""
    document = judgment(sentences(role, map(wording.format, words(count)), after="\n"))
    return Document(document.text), [Sentence(x.start, x.end, role) for x in document.entities]


# Each kind of judgment, with the smaller of its two sizes.
JUDGMENTS: dict[str, tuple[Callable[[int], Document], int]] = {
    "one name with many citations": (one_name, 500),
    "one name, cited and uncited": (one_name_also_uncited, 300),
    "one case with many citations": (one_case, 300),
    "names that open alike": (names_that_open_alike, 500),
    "(supra) mentions": (supra, 300),
    "cases in one entity": (one_endless_entity, 500),
    "footnotes": (footnotes, 500),
    "distinct statutes": (statutes, 200),
    "statutes that share words": (statutes_that_share_words, 500),
    "defined acronyms": (acronyms, 200),
    "markers of one long footnote": (one_endless_footnote, 300),
    "provisions in one list": (one_list_of_provisions, 2000),
    "petitioners": (partial(people, "PETITIONER"), 500),
    "judges": (partial(people, "JUDGE"), 500),
    "lawyers": (partial(people, "LAWYER"), 500),
    "witnesses": (partial(people, "WITNESS"), 500),
    "one line of punctuation": (partial(repeated, ", ("), 10_000),
    "one line of capitals": (partial(repeated, " AB."), 10_000),
}
# Each kind of sentence, with its role. The whole brief is put together from these.
SENTENCES = {
    "facts": ("FAC", "The accused went to {} on the night of the fair, and was seen there."),
    "issues": ("ISSUE", "The question for consideration is whether {} was served with notice."),
    "reasons": ("RATIO", "We therefore hold that the sale to {} was not valid in law."),
    "orders": ("RPC", "The appeal of {} is allowed, and the conviction is set aside."),
    "unclosed quotations": ("ANALYSIS", 'The witness said that "{} was not there at the time.'),
}
SENTENCE_COUNT = 500
# Each kind of page, as the markup that it repeats.
PAGES = {
    "unclosed <font> tags": "<font size=2>It is so ordered.<br>",
    "the same, with stray end tags": "<font size=2>It is so ordered. </b>",
    "the same, around paragraphs": "<font size=2><p>It is <b>so</b> ordered.</p></span>",
    "unclosed <div> tags": "<div>It is so ordered.</span>",
    "nested tables": "<table><tr><td>It is so ordered.</i>",
    "unclosed <sup> tags": "<sup>1",
    "unclosed lists": "<ol><li>It is <s>so</s> ordered.</span>",
}
PAGE_REPEATS = 5000


def seconds(job: Callable[[], object]) -> float:
    """Returns the processor time that `job` takes."""
    began = time.process_time()
    job()
    return time.process_time() - began


def job_for(kind: str, scale: int) -> tuple[Callable[[], object], int]:
    """Returns a function that handles one kind of input, and the size of that input."""
    if kind in PAGES:
        return partial(html_text, PAGES[kind] * PAGE_REPEATS * scale, kind), PAGE_REPEATS * scale
    if kind in SENTENCES:
        document, spans = labelled(*SENTENCES[kind], SENTENCE_COUNT * scale)
        return partial(assemble, document, document.text, spans, 300), len(spans)
    make, count = JUDGMENTS[kind]
    return partial(link, make(count * scale)), count * scale


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "kinds", nargs="*", default=[*JUDGMENTS, *SENTENCES, *PAGES], metavar="KIND"
    )
    ratios = []
    print("| Input | Count | Seconds | With ten times as many | Ratio |\n|---|---:|---:|---:|---:|")
    for kind in parser.parse_args().kinds:
        (small_job, count), (large_job, _) = job_for(kind, 1), job_for(kind, 10)
        times = [(seconds(small_job), seconds(large_job)) for _ in range(REPEATS)]
        small, large = map(min, zip(*times, strict=True))
        ratios.append(large / small)
        print(f"| {kind} | {count:,} | {small:.3f} | {large:.3f} | {ratios[-1]:.1f} |", flush=True)
    sys.exit(max(ratios) > MAX_RATIO)


if __name__ == "__main__":
    main()
