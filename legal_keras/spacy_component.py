"""The spaCy pipeline component "legal_keras", which sets `doc.ents` from any of our taggers.

spaCy finds it through an entry point, so `nlp.add_pipe("legal_keras")` needs no import.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from legal_keras import presets
from legal_keras.data.records import Entity
from legal_keras.tasks.entities.spec import ENTITIES


class EntityComponent:
    """Sets `doc.ents`, with each entity's probability as `span._.legal_score`.

    A token that an entity's edge cuts, such as "302/34", is split there, so every entity keeps its
    exact text. An earlier component's entities stay, unless they overlap ours.

    Args:
        model: The name of a preset or of a saved folder. It is opened on first use.
        server: The address of a gRPC server to ask for that model, or None to load it.

    Attributes:
        tagger: The tagger or the client. Assign to it to use one that you already hold.
    """

    def __init__(self, model: str, server: str | None = None) -> None:
        self._model, self._server = model, server
        self.tagger: Any = None
        if server is None:
            ENTITIES.expect(presets.task_of(model), model)

    def __call__(self, doc: Doc) -> Doc:
        """Marks the entities of one document."""
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Marks the entities of many documents, which is faster than one at a time."""
        for batch in minibatch(docs, batch_size):
            self.tagger = self.tagger or self._open()
            answers = self.tagger.predict([doc.text for doc in batch])
            for doc, answer in zip(batch, answers, strict=True):
                _set_entities(doc, answer.entities)
                yield doc

    def _open(self) -> Any:
        if self._server is None:
            return presets.load(self._model)
        from legal_keras.serving import Client

        return Client(self._server, presets.served_name(self._model), task=ENTITIES.name)


@Language.factory(
    "legal_keras",
    default_config={"model": ENTITIES.default_model, "server": None},
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    retokenizes=True,
)
def make_component(nlp: Language, name: str, model: str, server: str | None) -> EntityComponent:
    """Returns the component for `nlp.add_pipe("legal_keras", config={"model": ...})`."""
    if not Span.has_extension("legal_score"):
        Span.set_extension("legal_score", default=None)
    return EntityComponent(model, server)


def _set_entities(doc: Doc, entities: list[Entity]) -> None:
    earlier = [(x.start_char, x.end_char, x.label_, x.kb_id_, x.id_) for x in doc.ents]
    _split_tokens(doc, {edge for x in entities for edge in (x.start, x.end)})
    ours: list[Any] = [doc.char_span(x.start, x.end, x.label) for x in entities]
    for span, entity in zip(ours, entities, strict=True):
        span._.legal_score = entity.score
    taken = {token.i for span in ours for token in span}
    others: list[Any] = [doc.char_span(*place, span_id=own_id) for *place, own_id in earlier]
    doc.set_ents(ours + [x for x in others if taken.isdisjoint(range(x.start, x.end))])


def _split_tokens(doc: Doc, edges: set[int]) -> None:
    """Splits each token at the character offsets in `edges` that lie inside it.

    spaCy leaves the annotations of a later token on the new pieces, so all of those are set here.
    """
    has_parse, has_sentences = doc.has_annotation("DEP"), doc.has_annotation("SENT_START")
    inner_edges = set()
    with doc.retokenize() as retokenizer:
        for token in doc:
            if not (cuts := [n for n in range(1, len(token)) if token.idx + n in edges]):
                continue
            inner_edges |= {token.idx + n for n in cuts}
            pieces = [token.text[start:end] for start, end in pairwise([0, *cuts, len(token)])]
            # The first piece takes the token's place in any parse, and heads the others.
            head = (token, 0) if token.head == token else token.head
            annotations = {
                "DEP": [token.dep_, *["dep" if has_parse else ""] * len(cuts)],
                "POS": [token.pos] * len(pieces),
                "TAG": [token.tag] * len(pieces),
                **({"MORPH": [str(token.morph)] * len(pieces)} if token.has_morph() else {}),
            }
            retokenizer.split(token, pieces, [head, *[(token, 0)] * len(cuts)], annotations)
    if has_sentences and not has_parse:
        for token in doc:
            if token.idx in inner_edges:
                token.is_sent_start = False
