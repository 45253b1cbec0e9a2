"""The model class that trains a CRF with plain `compile` and `fit`."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import keras
from keras import ops

from legal_keras.layers.crf import CRF
from legal_keras.ops.linear_chain import invalid_tag_error
from legal_keras.ops.packing import Tensor


@keras.saving.register_keras_serializable(package="legal_keras")
class CRFModel(keras.Model):
    """A functional model that ends in a `CRF` layer, and supplies the CRF's loss itself.

    Compile it without a loss, and fit it on integer tags, `(batch, time)`. The loss is each row's
    negative log-likelihood times its sample weight, averaged over the batch. The tag -100 means
    that a step's tag is unknown, and any other tag that is out of range is an error.

    Metrics receive the decoded tags. Padding and unknown steps are masked for them, and have the
    true tag -1.

    Args:
        inputs: The model's inputs, as for `keras.Model`.
        outputs: The whole dict that the model's one `CRF` layer returns.

    Example:
        >>> tokens = keras.Input((None,), dtype="int32")
        >>> words = keras.layers.Embedding(50, 8, mask_zero=True)(tokens)
        >>> model = CRFModel(tokens, CRF(num_tags=3)(words))
        >>> model.compile(optimizer="adam", metrics=["accuracy"])
        >>> x, y = ops.array([[4, 9, 0]]), ops.array([[1, 2, 0]])
        >>> sorted(model.fit(x, y, verbose=0).history)
        ['accuracy', 'loss']
    """

    @property
    def crf(self) -> CRF:
        """The model's CRF layer."""
        found = _crf_layers(self)
        if len(found) != 1 or not isinstance(self.output, dict):
            raise ValueError(
                "A CRFModel takes as its outputs the whole dict that one CRF layer returns, as in "
                f"CRFModel(inputs, CRF(num_tags)(x)). This one has {len(found)} CRF layers and "
                f"the outputs {self.output}."
            )
        return found[0]

    def compile(self, optimizer: Any = "rmsprop", loss: Any = None, **kwargs: Any) -> None:
        """Configures the model for training, as `keras.Model.compile` does. `loss` must be None."""
        if loss is not None:
            raise ValueError("A CRFModel supplies its own loss: compile it without one.")
        super().compile(optimizer=optimizer, **tag_metrics(kwargs))

    def compile_from_config(self, config: dict[str, Any]) -> None:
        # Keras restores a model's optimizer only if the class that overrides `compile` has this.
        self.compile(**keras.saving.deserialize_keras_object(config))
        self.optimizer.build(self.trainable_variables)

    def compute_loss(
        self,
        x: Any = None,
        y: Tensor = None,
        y_pred: Any = None,
        sample_weight: Tensor = None,
        training: bool = True,
    ) -> Tensor:
        """Returns the mean of the weighted `row_losses`, plus any regularisation losses."""
        if y is None:
            raise ValueError("A CRFModel needs targets: integer tags of shape (batch, time).")
        losses = self.row_losses(x, y, y_pred)
        if sample_weight is not None:
            weights = ops.cast(row_weights(sample_weight), losses.dtype)
            # An infinite loss reports an invalid tag, so a weight of zero must not make it NaN.
            losses *= ops.where(ops.isinf(losses), 1.0, weights)
        penalties = (ops.sum(ops.cast(penalty, losses.dtype)) for penalty in self.losses)
        return sum(penalties, start=ops.mean(losses))

    def row_losses(self, x: Any, y: Tensor, y_pred: Any) -> Tensor:
        """Returns the unweighted loss of each row, `(batch,)`. A subclass may override this.

        Args:
            x: The batch's inputs.
            y: The true tags, `(batch, time)`.
            y_pred: The model's outputs.
        """
        return -self.crf.log_likelihood(y_pred["potentials"], y, y_pred["mask"])

    def compute_metrics(self, x: Any, y: Tensor, y_pred: Any, sample_weight: Tensor = None) -> Any:
        """Updates the metrics with the decoded tags of the steps whose true tag is known."""
        y = ops.cast(y, "int32")
        is_scored = y_pred["mask"] & (y >= 0) & (y < self.crf.num_tags)
        if sample_weight is not None:
            sample_weight = row_weights(sample_weight)[:, None]
        tags = _ApplyMask(name="apply_mask")([y_pred["tags"], is_scored])
        return super().compute_metrics(x, ops.where(is_scored, y, -1), tags, sample_weight)

    def fit(self, *args: Any, **kwargs: Any) -> Any:
        """Runs `keras.Model.fit`. An invalid tag or a `class_weight` raises a `ValueError`."""
        return self._run_epochs(super().fit, *args, **kwargs)

    def evaluate(self, *args: Any, **kwargs: Any) -> Any:
        """Runs `keras.Model.evaluate`. An invalid tag raises a `ValueError`."""
        return self._run_epochs(super().evaluate, *args, **kwargs)

    def train_on_batch(self, *args: Any, **kwargs: Any) -> Any:
        """Trains on one batch. An invalid tag or a `class_weight` raises a `ValueError`."""
        return self._run_batch(super().train_on_batch, *args, **kwargs)

    def test_on_batch(self, *args: Any, **kwargs: Any) -> Any:
        """Evaluates one batch. An invalid tag raises a `ValueError`."""
        return self._run_batch(super().test_on_batch, *args, **kwargs)

    def _run_epochs(self, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Calls `fit` or `evaluate` with callbacks that check the tags and protect the weights."""
        call = inspect.signature(method).bind(*args, **kwargs)
        refuse_class_weight(call.arguments)
        callbacks = call.arguments.get("callbacks")
        if isinstance(callbacks, keras.callbacks.CallbackList):  # `fit` is calling `evaluate`
            return method(*args, **kwargs)
        restorer, user_callbacks = _VariableRestorer(), keras.tree.flatten(callbacks or [])
        call.arguments["callbacks"] = [restorer, _TagCheck(self.crf.num_tags), *user_callbacks]
        try:
            return method(*call.args, **call.kwargs)
        except Exception:
            restorer.restore()
            raise

    def _run_batch(self, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Calls `train_on_batch` or `test_on_batch`, and checks its loss for an invalid tag."""
        refuse_class_weight(inspect.signature(method).bind(*args, **kwargs).arguments)
        result = method(*args, **kwargs)
        loss = result["loss"] if isinstance(result, dict) else keras.tree.flatten(result)[0]
        _TagCheck(self.crf.num_tags).on_batch_end(0, {"loss": loss})
        return result


class _TagCheck(keras.callbacks.Callback):
    """Raises an error on an infinite loss, which is how compiled code reports an invalid tag."""

    def __init__(self, num_tags: int) -> None:
        super().__init__()
        self._num_tags = num_tags

    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        if logs.get("loss") == math.inf:
            raise invalid_tag_error(self._num_tags)

    on_test_batch_end = on_batch_end


class _VariableRestorer(keras.callbacks.Callback):
    """Restores a model's variables after an error in `fit` or `evaluate` on JAX.

    On JAX, Keras empties the variables during an epoch, and an error can leave them empty. If a
    step has finished, reading `self.model` makes Keras write its values back. For an error in the
    first step, this callback keeps the values from before that step.
    """

    def __init__(self) -> None:
        super().__init__()
        self._before_first_step: list[tuple[keras.Variable, Any]] = []

    def on_batch_begin(self, batch: int, logs: Any = None) -> None:
        if batch == 0 and keras.backend.backend() == "jax":
            model = self.model
            variables = [*model.variables, *model.metrics_variables]
            variables += model.optimizer.variables if model.optimizer else []
            self._before_first_step = [(variable, variable.value) for variable in variables]

    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        self._before_first_step = []

    on_test_batch_begin, on_test_batch_end = on_batch_begin, on_batch_end

    def restore(self) -> None:
        """Gives the variables their values from before the step that failed."""
        _ = self.model  # reading this property has the side effect described above
        for variable, value in self._before_first_step:
            variable.assign(value)


class _ApplyMask(keras.layers.Layer):
    """Takes `[values, mask]`, and attaches the mask as the implicit Keras mask for metrics."""

    def call(self, inputs: list[Tensor]) -> Tensor:
        values, mask = inputs
        return ops.where(mask, values, 0)

    def compute_mask(self, inputs: list[Tensor], previous_mask: Any = None) -> Tensor:
        return inputs[1]


def refuse_class_weight(arguments: dict[str, Any]) -> None:
    """Raises a `ValueError` if the arguments of `fit` have a `class_weight`."""
    if arguments.get("class_weight") is not None:
        raise ValueError(
            "A CRF scores whole sequences, not single tags, so it takes no class_weight. To stress "
            "a rare tag, give the rows that have it a larger sample_weight."
        )


def row_weights(sample_weight: Tensor) -> Tensor:
    """Returns the sample weights as `(batch,)`. Per-token weights raise a `ValueError`."""
    if tuple(sample_weight.shape[1:]) not in ((), (1,)):
        raise ValueError(
            "A CRF scores whole sequences, so expected one sample weight for each row, (batch,); "
            f"got {tuple(sample_weight.shape)}. To leave a token out, give it the tag -100."
        )
    return ops.ravel(sample_weight)


def tag_metrics(arguments: dict[str, Any]) -> dict[str, Any]:
    """Returns the arguments of `compile`, with "accuracy" replaced by a metric on integer tags.

    Keras would otherwise treat the tags as scores, and take their argmax over time.
    """
    return arguments | {
        key: [
            keras.metrics.Accuracy(name=metric) if metric in ("accuracy", "acc") else metric
            for metric in keras.tree.flatten(arguments[key])
        ]
        for key in ("metrics", "weighted_metrics")
        if arguments.get(key)
    }


def _crf_layers(model: keras.Model) -> list[CRF]:
    """Returns the CRF layers of `model`, including those in nested models."""
    nested = [crf for m in model.layers if isinstance(m, keras.Model) for crf in _crf_layers(m)]
    return [layer for layer in model.layers if isinstance(layer, CRF)] + nested
