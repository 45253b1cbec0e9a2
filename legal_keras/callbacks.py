"""Keras callbacks."""

import logging
import math
import warnings
from functools import partial
from itertools import pairwise
from typing import Any

import keras
import numpy as np

from legal_keras._optimizers import Optimizer, adam_norms, install, unwrapped

__all__ = ["AdamToSGD"]

logger = logging.getLogger(__name__)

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
        self._record = _SwitchRecord()
        self._safe_values: list[Any] = []  # of the model's and SGD's variables
        self._epoch = -1
        self._unchecked_loss: float | None = None
        self._awaiting_backup: list[Optimizer] = []

    def set_model(self, model: keras.Model) -> None:
        super().set_model(model)
        if self._awaiting_backup or model.optimizer is None or not _is_adam(model.optimizer):
            return
        # `BackupAndRestore` would load SGD's state into Adam, which skips it, and the rate with it.
        self._awaiting_backup = list(dict.fromkeys([model.optimizer, unwrapped(model.optimizer)]))
        for optimizer in self._awaiting_backup:
            optimizer.load_own_variables = partial(self._load_backup, optimizer)
        model.optimizer.switch_record = self._record

    def on_train_begin(self, logs: Any = None) -> None:
        optimizer = unwrapped(self.model.optimizer)
        if not isinstance(optimizer, keras.optimizers.Adam | keras.optimizers.SGD):
            raise ValueError(f"AdamToSGD expects Adam or AdamW, got {type(optimizer).__name__}.")

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._stop_awaiting_backup()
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
        self._stop_awaiting_backup()

    def _switch(self) -> None:
        rate, adam = self.learning_rate, unwrapped(self.model.optimizer)
        if rate is None:
            step_norm, gradient_norm = adam_norms(adam)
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
        old, adam = self.model.optimizer, unwrapped(self.model.optimizer)
        settings = {name: getattr(adam, name) for name in _KEPT_SETTINGS}
        if self.learning_rate is None:
            settings |= {"momentum": adam.beta_1, "global_clipnorm": self._record.gradient_norm}
        else:
            settings |= {name: getattr(adam, name) for name in _CLIPPING}
        new = keras.optimizers.SGD(rate, **settings)
        if old is not adam:
            scale = float(old.dynamic_scale.numpy()) if old.built else old.initial_scale
            new = keras.optimizers.LossScaleOptimizer(new, scale, old.dynamic_growth_steps)
        new.switch_record = self._record
        install(self.model, new)

    def _is_guarding(self) -> bool:
        optimizer = unwrapped(self.model.optimizer)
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
        unwrapped(self.model.optimizer).learning_rate = rate
        self.restored_at.append(self._epoch)
        logger.warning(
            "Epoch %d: the loss went from %.3g to %.3g under SGD, so the weights from the switch "
            "are restored, and the rate is lowered to %.3g",
            *(self._epoch + 1, self._record.usual_loss(), loss, rate),
        )

    def _variables(self) -> list[keras.Variable]:
        return [*self.model.weights, *self.model.optimizer.variables]

    def _rate(self) -> float:
        return float(keras.ops.convert_to_numpy(unwrapped(self.model.optimizer).learning_rate))

    def _load_backup(self, optimizer: Optimizer, store: Any) -> None:
        if len(store.keys()) < len(optimizer.variables):
            if _is_adam(self.model.optimizer):
                self._install_sgd(self.learning_rate or 0.0)  # the backup has the real rate
            is_inner = optimizer is unwrapped(optimizer)
            optimizer = unwrapped(self.model.optimizer) if is_inner else self.model.optimizer
        type(optimizer).load_own_variables(optimizer, store)

    def _stop_awaiting_backup(self) -> None:
        if self._awaiting_backup and self.learning_rate is None:
            optimizer = unwrapped(self.model.optimizer)
            if not _is_adam(optimizer):  # Keras loads the record after it loads the optimizer
                optimizer.global_clipnorm = self._record.gradient_norm
        while self._awaiting_backup:
            del self._awaiting_backup.pop().load_own_variables


class _SwitchRecord(keras.layers.Layer):
    """What a resumed run needs beyond the optimizer's variables.

    As an attribute of the optimizer it is saved with a backup, which holds no configuration. A file
    that has it still loads where there is no such attribute, and the other way round.
    """

    def __init__(self) -> None:
        super().__init__(name="switch_record")
        self.gradient_norm = 1.0
        self.recent_losses: tuple[float, ...] = ()  # of Adam's last epochs

    def usual_loss(self) -> float:
        """Adam's last loss, or the highest that it lately rose to, since the last may be lucky."""
        rises = [later for earlier, later in pairwise(self.recent_losses) if later > earlier]
        return max([*self.recent_losses[-1:], *rises], default=math.nan)

    def save_own_variables(self, store: Any) -> None:
        store["0"] = np.array([self.gradient_norm, *self.recent_losses])

    def load_own_variables(self, store: Any) -> None:
        if list(store.keys()):
            self.gradient_norm, *losses = map(float, store["0"])
            self.recent_losses = tuple(losses)


def _is_adam(optimizer: Optimizer) -> bool:
    return isinstance(unwrapped(optimizer), keras.optimizers.Adam)
