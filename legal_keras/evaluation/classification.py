"""Accuracy and macro averages, for examples that each have one true and one predicted label."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


class LabelScores:
    """Computes classification metrics, quickly enough to run on a thousand bootstrap samples.

    As in scikit-learn, a macro average is over the labels that are true or predicted somewhere. An
    average over nothing is NaN.

    Args:
        true: The index of each example's label.
        predicted: The index of each predicted label, or `num_labels` where there is no prediction.
        num_labels: The number of labels.

    Attributes:
        accuracy: The share of the examples whose prediction is correct.

    Example:
        >>> scores = LabelScores([0, 0, 1], [0, 1, 1], num_labels=3)
        >>> round(scores.accuracy, 2), round(scores.macro_f1(), 2)
        (0.67, 0.67)
    """

    def __init__(self, true: ArrayLike, predicted: ArrayLike, num_labels: int) -> None:
        true, predicted = np.asarray(true, int), np.asarray(predicted, int)
        self._correct, self._support, self._predicted = (
            np.bincount(labels, minlength=num_labels)[:num_labels]
            for labels in (true[true == predicted], true, predicted)
        )
        self._occurs = self._support + self._predicted > 0
        self.accuracy = _mean(true == predicted)

    def macro_precision(self) -> float:
        """Returns the mean of the labels' precisions."""
        return _mean((self._correct / np.maximum(self._predicted, 1))[self._occurs])

    def macro_recall(self) -> float:
        """Returns the mean of the labels' recalls."""
        return _mean((self._correct / np.maximum(self._support, 1))[self._occurs])

    def macro_f1(self, among: ArrayLike = True) -> float:
        """Returns the mean F1 of all the labels, or of those where the mask `among` is true."""
        f1 = 2 * self._correct / np.maximum(self._support + self._predicted, 1)
        return _mean(f1[self._occurs & np.asarray(among, bool)])


def _mean(values: NDArray[Any]) -> float:
    return float(values.mean()) if len(values) else np.nan
