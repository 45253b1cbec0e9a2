"""A callback that finishes training with SGD."""

import logging
import math
import warnings
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from legal_keras.keras_internals import attach_before_optimizer, replace_optimizer

logger = logging.getLogger(__name__)

Optimizer = Any

_TOLERATED_RISE = 0.25  # of the loss, over what is usual under Adam
_RECENT_EPOCHS = 6
_RATE_CUT = 0.1
_CLIPPING = ("clipnorm", "clipvalue", "global_clipnorm")
_KEPT_SETTINGS = (
    *("gradient_accumulation_steps", "loss_scale_factor"),
    *("use_ema", "ema_momentum", "ema_overwrite_frequency"),
)


class AdamToSGD(keras.callbacks.Callback):
    """Swaps Adam or AdamW for SGD inside one `fit`, as Le et al. (2020) finish their training.

    By default SGD goes on where Adam left off. Let |p| be the length of Adam's last step, and |g|
    the root mean square length of its gradients. SGD gets Adam's momentum `beta_1` and the rate
    (1 - beta_1) |p| / |g|, and clips gradients to the global norm |g|. So no step of SGD is longer
    than Adam's last. If an epoch's loss is still NaN, or more than 25% above Adam's last, the
    weights from the switch are restored, the rate is cut to a tenth, and a warning is logged. Where
    the loss also rose in some of Adam's last five epochs, the highest such loss is the baseline.

    The SGD has no weight decay. It keeps Adam's gradient accumulation, averaging and loss scaling.
    A model that is saved after the switch reloads with SGD, and `BackupAndRestore` resumes with it.

    Args:
        switch_epoch: Epochs from this index on use SGD; the first epoch has the index 0.
        learning_rate: A rate, or a schedule whose steps count from the switch, for plain SGD. That
            has no momentum, keeps Adam's own clipping, and is never undone. With or without it, a
            `LearningRateScheduler` goes on setting the rate.
        estimate_factor: Multiplies an estimated rate.
        max_estimate: A ceiling on that product.

    Attributes:
        switched_at: The index of the epoch at which this callback switched, once it has.
        sgd_rate: The rate that SGD began with.
        restored_at: The indices of the epochs that were undone.

    Example:
        >>> model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)])
        >>> model.compile(optimizer="adam", loss="mse")
        >>> _ = model.fit(np.eye(3), np.ones(3), epochs=3, callbacks=[AdamToSGD(2)], verbose=0)
        >>> type(model.optimizer).__name__
        'SGD'
    """

    def __init__(
        self,
        switch_epoch: int,
        learning_rate: Any = None,
        *,
        estimate_factor: float = 1.0,
        max_estimate: float = np.inf,
    ) -> None:
        super().__init__()
        if not (estimate_factor > 0 and max_estimate > 0):
            raise ValueError(
                "Expected an estimate_factor and a max_estimate above 0, "
                f"got {estimate_factor} and {max_estimate}."
            )
        if switch_epoch < (learning_rate is None):
            raise ValueError(
                "Expected a switch_epoch of at least 1, or of 0 with a learning_rate; "
                f"got {switch_epoch}."
            )
        if isinstance(learning_rate, int | float):
            if not learning_rate >= 0:
                raise ValueError(f"Expected a learning_rate of at least 0, got {learning_rate}.")
            learning_rate = float(learning_rate)
        self.switch_epoch = switch_epoch
        self.learning_rate = learning_rate
        self.estimate_factor = estimate_factor
        self.max_estimate = max_estimate
        self.switched_at: int | None = None
        self.sgd_rate: float | None = None
        self.restored_at: list[int] = []
        self._record = _SwitchRecord(self._has_switched, self._resume_with_sgd)
        self._safe_values: list[Any] = []  # of the model's and SGD's variables
        self._epoch = -1
        self._unchecked_loss: float | None = None
        self._is_awaiting_backup = False

    def set_model(self, model: keras.Model) -> None:
        super().set_model(model)
        if model.optimizer is not None and _is_adam(model.optimizer):
            attach_before_optimizer(model, self._record)
            self._is_awaiting_backup = True

    def on_train_begin(self, logs: Any = None) -> None:
        optimizer = _unwrapped(self.model.optimizer)
        if not isinstance(optimizer, keras.optimizers.Adam | keras.optimizers.SGD):
            raise ValueError(f"AdamToSGD expects Adam or AdamW, got {type(optimizer).__name__}.")

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._is_awaiting_backup = False
        if epoch <= self._epoch:  # this callback is used again, for another run
            self._record.recent_losses, self._safe_values, self.restored_at = (), [], []
        self._epoch = epoch
        if epoch >= self.switch_epoch and _is_adam(self.model.optimizer):
            self._switch()
        if self._is_guarding() and not self._safe_values:
            self._safe_values = [variable.numpy() for variable in self._variables()]

    # The loss is checked as soon as an epoch's last batch is known to be over, so that validation
    # and other callbacks, such as `ModelCheckpoint`, see the restored weights.
    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self._unchecked_loss = logs.get("loss")
        if batch + 1 == self.params.get("steps"):
            self._check_loss()

    def on_test_begin(self, logs: Any = None) -> None:
        self._check_loss()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._check_loss()

    def on_train_end(self, logs: Any = None) -> None:
        self._is_awaiting_backup = False

    def _switch(self) -> None:
        rate, adam = self.learning_rate, _unwrapped(self.model.optimizer)
        if rate is None:
            step_norm, gradient_norm = _adam_norms(adam)
            if not (step_norm > 0 and 0 < gradient_norm < math.inf):
                warnings.warn(
                    "Adam has no step to estimate SGD's rate from, so it runs epoch "
                    f"{self._epoch + 1} too.",
                    stacklevel=2,
                )
                return
            rate = (1 - adam.beta_1) * step_norm / gradient_norm
            rate = min(rate * self.estimate_factor, self.max_estimate)
            self._record.gradient_norm = gradient_norm
        self._install_sgd(rate)
        self.switched_at, self.sgd_rate, self._safe_values = self._epoch, self._rate(), []
        message = (
            f"Epoch {self._epoch + 1}: switching from Adam to SGD, at the rate {self.sgd_rate:.3g}"
        )
        logger.info(message)
        if self.params.get("verbose") and not logger.isEnabledFor(logging.INFO):
            print(message)

    def _install_sgd(self, rate: Any) -> None:
        old, adam = self.model.optimizer, _unwrapped(self.model.optimizer)
        settings = {name: getattr(adam, name) for name in _KEPT_SETTINGS}
        if self.learning_rate is None:
            settings |= {"momentum": adam.beta_1, "global_clipnorm": self._record.gradient_norm}
        else:
            settings |= {name: getattr(adam, name) for name in _CLIPPING}
        new = keras.optimizers.SGD(rate, **settings)
        if old is not adam:
            scale = float(old.dynamic_scale.numpy()) if old.built else old.initial_scale
            new = keras.optimizers.LossScaleOptimizer(new, scale, old.dynamic_growth_steps)
        replace_optimizer(self.model, new)

    def _is_guarding(self) -> bool:
        optimizer = _unwrapped(self.model.optimizer)
        return (
            self.learning_rate is None
            and self._epoch >= self.switch_epoch
            and isinstance(optimizer, keras.optimizers.SGD)
            and isinstance(optimizer.learning_rate, keras.Variable)  # and not a schedule
        )

    def _check_loss(self) -> None:
        loss, self._unchecked_loss = self._unchecked_loss, None
        if loss is None:
            return
        before = self._record.usual_loss()
        ceiling = before + _TOLERATED_RISE * abs(before) + keras.config.epsilon()
        has_blown_up = not math.isfinite(loss) or loss > ceiling
        if self._is_guarding() and has_blown_up:
            self._restore_weights(loss)
        elif not self._is_guarding() or not self._record.recent_losses:
            losses = (*self._record.recent_losses, float(loss))
            self._record.recent_losses = losses[-_RECENT_EPOCHS:]

    def _restore_weights(self, loss: float) -> None:
        rate = self._rate() * _RATE_CUT
        for variable, value in zip(self._variables(), self._safe_values, strict=True):
            variable.assign(value)
        _unwrapped(self.model.optimizer).learning_rate = rate
        self.restored_at.append(self._epoch)
        logger.warning(
            "Epoch %d: the loss went from %.3g to %.3g under SGD, so the weights from the switch "
            "are restored, and the rate is lowered to %.3g",
            *(self._epoch + 1, self._record.usual_loss(), loss, rate),
        )

    def _variables(self) -> list[keras.Variable]:
        return [*self.model.weights, *self.model.optimizer.variables]

    def _rate(self) -> float:
        return float(keras.ops.convert_to_numpy(_unwrapped(self.model.optimizer).learning_rate))

    def _has_switched(self) -> bool:
        return not _is_adam(self.model.optimizer)

    def _resume_with_sgd(self) -> None:
        """`BackupAndRestore` is about to load SGD's state, which Adam could not take."""
        if self._is_awaiting_backup and not self._has_switched():
            self._install_sgd(self.learning_rate or 0.0)  # the backup has the real rate


class _SwitchRecord(keras.layers.Layer):
    """What a resumed run needs beyond the optimizer's variables. It is saved with the weights.

    A file that has it still loads into a model that has none, and the other way round.

    Args:
        has_switched: Tells whether the model is on SGD now.
        resume_with_sgd: Is called on loading a file that was saved after the switch.
    """

    def __init__(
        self, has_switched: Callable[[], bool], resume_with_sgd: Callable[[], None]
    ) -> None:
        super().__init__(name="adam_to_sgd")
        self._has_switched, self._resume_with_sgd = has_switched, resume_with_sgd
        self.gradient_norm = 1.0
        self.recent_losses: tuple[float, ...] = ()  # of Adam's last epochs

    def usual_loss(self) -> float:
        """Returns Adam's last loss, or the highest that it lately rose to, as one may be lucky."""
        rises = [later for earlier, later in pairwise(self.recent_losses) if later > earlier]
        return max([*self.recent_losses[-1:], *rises], default=math.nan)

    def save_own_variables(self, store: Any) -> None:
        store["0"] = np.array([self._has_switched(), self.gradient_norm, *self.recent_losses])

    def load_own_variables(self, store: Any) -> None:
        if list(store.keys()):
            had_switched, self.gradient_norm, *losses = map(float, store["0"])
            self.recent_losses = tuple(losses)
            if had_switched:
                self._resume_with_sgd()


def _is_adam(optimizer: Optimizer) -> bool:
    return isinstance(_unwrapped(optimizer), keras.optimizers.Adam)


def _unwrapped(optimizer: Optimizer) -> Optimizer:
    """The optimizer inside the `LossScaleOptimizer` that mixed precision puts around it."""
    is_scaled = isinstance(optimizer, keras.optimizers.LossScaleOptimizer)
    return optimizer.inner_optimizer if is_scaled else optimizer


def _adam_norms(adam: Optimizer) -> tuple[float, float]:
    """The length of Adam's step, and the root mean square length of its gradients.

    Both are read from its moments, so they are known after a resumed run too. They are zero if
    Adam has not run.
    """

    def moments(suffix: str) -> Iterator[NDArray[np.float64]]:
        return (np.asarray(v.numpy(), float) for v in adam.variables if v.name.endswith(suffix))

    steps = int(keras.ops.convert_to_numpy(adam.iterations))
    if not steps:
        return 0.0, 0.0
    squared_step = squared_gradient = 0.0
    velocities = moments("_velocity_hat" if adam.amsgrad else "_velocity")
    for momentum, velocity in zip(moments("_momentum"), velocities, strict=True):
        squared_step += np.sum((momentum / (np.sqrt(velocity) + adam.epsilon)) ** 2)
        squared_gradient += np.sum(velocity)
    first_correction, second_correction = 1 - adam.beta_1**steps, 1 - adam.beta_2**steps
    rate = float(keras.ops.convert_to_numpy(adam.learning_rate))
    return (
        rate * math.sqrt(squared_step * second_correction) / first_correction,
        math.sqrt(squared_gradient / second_correction),
    )
