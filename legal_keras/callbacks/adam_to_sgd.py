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

_TOLERATED_RISE = 0.25  # how far the loss may exceed the baseline from Adam, as a fraction
_RECENT_EPOCHS = 6
_RATE_FACTOR_AFTER_ROLLBACK = 0.1
_CLIPPING_SETTINGS = ("clipnorm", "clipvalue", "global_clipnorm")
_KEPT_SETTINGS = (
    *("gradient_accumulation_steps", "loss_scale_factor"),
    *("use_ema", "ema_momentum", "ema_overwrite_frequency"),
)


class AdamToSGD(keras.callbacks.Callback):
    """Switches from Adam or AdamW to SGD during one `fit`, as Le et al. (2020) do.

    By default, SGD's settings are estimated so that it continues where Adam left off. Let |p| be
    the norm of Adam's last step, and |g| the root mean square norm of its gradients. SGD gets the
    momentum `beta_1` of Adam and the learning rate (1 - beta_1) |p| / |g|, and clips gradients to
    the global norm |g|. So no SGD step is longer than Adam's last step.

    If an SGD epoch's loss is nevertheless NaN, or more than 25% above the baseline, the weights
    from the time of the switch are restored, the learning rate is divided by ten, and a warning is
    logged. The baseline is the loss of Adam's last epoch. If the loss rose in any of Adam's last
    five epochs, the baseline is at least the highest loss that it rose to.

    SGD uses no weight decay. It keeps Adam's gradient accumulation, weight averaging (EMA) and loss
    scaling. A model that is saved after the switch reloads with SGD, and `BackupAndRestore` resumes
    with SGD too.

    Args:
        switch_epoch: The index of the first epoch that uses SGD, counting from 0.
        learning_rate: A learning rate, or a schedule whose steps count from the switch. If given,
            nothing is estimated: SGD has no momentum and keeps Adam's gradient clipping, and no
            epoch is rolled back. In either case a `LearningRateScheduler` continues to set the
            rate.
        estimate_factor: A factor by which the estimated learning rate is multiplied.
        max_estimate: An upper limit on the estimated learning rate, after `estimate_factor`.

    Attributes:
        switched_at: The index of the epoch at which the callback switched, or None before then.
        sgd_rate: The learning rate that SGD started with, or None before the switch.
        restored_at: The indices of the epochs that were rolled back.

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
        self._values_at_switch: list[Any] = []  # the model's and SGD's, for a rollback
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
        if epoch <= self._epoch:  # the callback is being reused for a new run
            self._record.recent_losses, self._values_at_switch, self.restored_at = (), [], []
        self._epoch = epoch
        if epoch >= self.switch_epoch and _is_adam(self.model.optimizer):
            self._switch()
        if self._can_roll_back() and not self._values_at_switch:
            self._values_at_switch = [variable.numpy() for variable in self._variables()]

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
        """Replaces Adam by SGD, unless a rate must be estimated and Adam has no usable step."""
        rate, adam = self.learning_rate, _unwrapped(self.model.optimizer)
        if rate is None:
            step_norm, gradient_norm = _adam_norms(adam)
            if not (step_norm > 0 and 0 < gradient_norm < math.inf):
                warnings.warn(
                    "Adam has no step to estimate SGD's learning rate from, so it runs epoch "
                    f"{self._epoch + 1} too.",
                    stacklevel=2,
                )
                return
            rate = (1 - adam.beta_1) * step_norm / gradient_norm
            rate = min(rate * self.estimate_factor, self.max_estimate)
            self._record.gradient_norm = gradient_norm
        self._install_sgd(rate)
        self.switched_at, self.sgd_rate, self._values_at_switch = self._epoch, self._rate(), []
        message = (
            f"Epoch {self._epoch + 1}: switching from Adam to SGD, at the learning rate "
            f"{self.sgd_rate:.3g}"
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
            settings |= {name: getattr(adam, name) for name in _CLIPPING_SETTINGS}
        new = keras.optimizers.SGD(rate, **settings)
        if old is not adam:
            scale = float(old.dynamic_scale.numpy()) if old.built else old.initial_scale
            new = keras.optimizers.LossScaleOptimizer(new, scale, old.dynamic_growth_steps)
        replace_optimizer(self.model, new)

    def _can_roll_back(self) -> bool:
        """Returns whether an epoch that diverges now would be undone."""
        optimizer = _unwrapped(self.model.optimizer)
        return (
            self.learning_rate is None
            and self._epoch >= self.switch_epoch
            and isinstance(optimizer, keras.optimizers.SGD)
            and isinstance(optimizer.learning_rate, keras.Variable)  # and not a schedule
        )

    def _check_loss(self) -> None:
        """Rolls back an SGD epoch that diverged, or records the loss for the baseline."""
        loss, self._unchecked_loss = self._unchecked_loss, None
        if loss is None:
            return
        baseline = self._record.baseline_loss()
        ceiling = baseline + _TOLERATED_RISE * abs(baseline) + keras.config.epsilon()
        has_diverged = not math.isfinite(loss) or loss > ceiling
        if self._can_roll_back() and has_diverged:
            self._restore_weights(loss)
        elif not self._can_roll_back() or not self._record.recent_losses:
            losses = (*self._record.recent_losses, float(loss))
            self._record.recent_losses = losses[-_RECENT_EPOCHS:]

    def _restore_weights(self, loss: float) -> None:
        rate = self._rate() * _RATE_FACTOR_AFTER_ROLLBACK
        for variable, value in zip(self._variables(), self._values_at_switch, strict=True):
            variable.assign(value)
        _unwrapped(self.model.optimizer).learning_rate = rate
        self.restored_at.append(self._epoch)
        logger.warning(
            "Epoch %d: the loss went from %.3g to %.3g under SGD, so the weights from the switch "
            "are restored, and the learning rate is lowered to %.3g",
            *(self._epoch + 1, self._record.baseline_loss(), loss, rate),
        )

    def _variables(self) -> list[keras.Variable]:
        return [*self.model.weights, *self.model.optimizer.variables]

    def _rate(self) -> float:
        return float(keras.ops.convert_to_numpy(_unwrapped(self.model.optimizer).learning_rate))

    def _has_switched(self) -> bool:
        return not _is_adam(self.model.optimizer)

    def _resume_with_sgd(self) -> None:
        """Installs SGD just before `BackupAndRestore` loads SGD's state, which Adam cannot take."""
        if self._is_awaiting_backup and not self._has_switched():
            self._install_sgd(self.learning_rate or 0.0)  # the backup has the real rate


class _SwitchRecord(keras.layers.Layer):
    """Saves, with the model's weights, what a resumed run needs besides the optimizer's variables.

    A weights file with this record still loads into a model without one, and vice versa.

    Args:
        has_switched: Returns whether the model uses SGD now.
        resume_with_sgd: Called when a file that was saved after the switch is loaded.
    """

    def __init__(
        self, has_switched: Callable[[], bool], resume_with_sgd: Callable[[], None]
    ) -> None:
        super().__init__(name="adam_to_sgd")
        self._has_switched, self._resume_with_sgd = has_switched, resume_with_sgd
        self.gradient_norm = 1.0
        self.recent_losses: tuple[float, ...] = ()  # the losses of Adam's last epochs

    def baseline_loss(self) -> float:
        """Returns the loss with which an SGD epoch is compared.

        This is Adam's last loss, or the highest loss that a recent epoch rose to if that is higher,
        because the last epoch may have been a lucky one.
        """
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
    """Returns the optimizer inside a mixed-precision `LossScaleOptimizer`, if there is one."""
    is_scaled = isinstance(optimizer, keras.optimizers.LossScaleOptimizer)
    return optimizer.inner_optimizer if is_scaled else optimizer


def _adam_norms(adam: Optimizer) -> tuple[float, float]:
    """Returns the norm of Adam's last step, and the root mean square norm of its gradients.

    Both are computed from Adam's moment estimates, so they are also known after a resumed run. They
    are zero if Adam has not taken a step.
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
