"""Fills a word budget with sentences, and keeps out repeats and what cannot be read alone."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from legal_keras.briefs.summary.wording import Wording

_MAX_REPEATED_SHARE = 0.6  # of a sentence's word pairs, that the summary may hold already
# What a word pair is still worth once the summary has all of its occurrences in the judgment.
_SPENT_PAIR_WORTH = 0.15
_BASE_WORTH = 1.5  # of a sentence whose score is 0
_OUT_OF_CONTEXT_PENALTY = 0.3  # for a sentence that reads better after one that is not chosen
_TOLERANCE = 0.02  # A sentence that is this near to the best is taken, which keeps the time linear.


class Selection:
    """The sentences that are chosen so far. A sentence is named by its index.

    Args:
        lengths: The number of words in each sentence.
        pairs: The ids of each sentence's pairs of adjacent words.
        wording: Tells how a sentence reads alone. It is asked only about those that would fit.
        max_words: The budget.
    """

    def __init__(
        self,
        lengths: Sequence[int],
        pairs: Sequence[Sequence[int]],
        wording: Callable[[int], Wording],
        max_words: int,
    ) -> None:
        self.chosen: set[int] = set()
        self.words_left = max_words
        self._lengths, self._pairs, self._wording = lengths, pairs, wording
        self._occurrences = Counter(chain.from_iterable(pairs))
        self._spent: dict[int, float] = {}  # the share of its worth that each chosen pair has lost

    def take_first(self, ranked: Iterable[int], max_words: int) -> bool:
        """Takes the first sentence that fits and is no repeat, and tells whether there was one."""
        return any(self._take([index], max_words) for index in ranked)

    def fill(self, scores: Sequence[float]) -> None:
        """Spends the rest of the budget, each time on the sentence that adds most for its words.

        A sentence's gain falls as the summary comes to repeat it, so it is worked out afresh only
        when the sentence reaches the top of the heap. A sentence that needs the one before it is
        taken only with that one.
        """
        worths = [max(score + _BASE_WORTH, 0.0) for score in scores]
        heap = [(-worth, index) for index, worth in enumerate(worths)]
        heapq.heapify(heap)
        while heap:
            bound, index = heapq.heappop(heap)
            if self._lengths[index] > self.words_left or self._wording(index) is Wording.USELESS:
                continue
            gain = worths[index] * self._novelty(index)
            wording = Wording.WHOLE if index - 1 in self.chosen else self._wording(index)
            if wording is not Wording.WHOLE:
                gain -= _OUT_OF_CONTEXT_PENALTY
            if gain < -bound - _TOLERANCE:
                heapq.heappush(heap, (-gain, index))
            elif wording is not Wording.DEPENDENT:
                self._take([index], self.words_left)
            elif index and self._wording(index - 1) > Wording.DEPENDENT:
                self._take([index - 1, index], self.words_left)

    def _novelty(self, index: int) -> float:
        """Returns the share of its worth that a sentence keeps beside the chosen ones."""
        pairs = self._pairs[index]
        return 1 - sum(filter(None, map(self._spent.get, pairs))) / max(len(pairs), 1)

    def _take(self, indices: list[int], max_words: int) -> bool:
        """Takes all of these sentences, or none."""
        length = sum(self._lengths[index] for index in indices)
        if length > min(max_words, self.words_left):
            return False
        new: set[int] = set()
        for index in indices:
            pairs = set(self._pairs[index])
            unseen = pairs.difference(self._spent, new)
            if len(pairs) - len(unseen) >= _MAX_REPEATED_SHARE * len(pairs):
                return False
            new |= pairs
        for pair in new:
            kept = _SPENT_PAIR_WORTH ** (1 / self._occurrences[pair])
            self._spent[pair] = 1 - (1 - self._spent.get(pair, 0)) * kept
        self.chosen.update(indices)
        self.words_left -= length
        return True
