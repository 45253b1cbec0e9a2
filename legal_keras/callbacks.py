"""Keras callbacks."""

import logging
import warnings
from functools import partial
from typing import Any

import keras
import numpy as np

from legal_keras._optimizers import AdamState, Optimizer, install, unwrapped

__all__ = ["AdamToSGD"]

logger = logging.getLogger(__name__)

_WATCHED_STEPS = 100
_KEPT_SETTINGS = (
    *("clipnorm", "clipvalue", "global_clipnorm", "gradient_accumulation_steps"),
    *("loss_scale_factor", "use_ema", "ema_momentum", "ema_overwrite_frequency"),
)


class AdamToSGD(keras.callbacks.Callback):
    """Swaps Adam or AdamW for SGD inside one `fit`, as Le et al. (2020) finish their training.

    The SGD has no momentum and no weight decay. It keeps Adam's clipping, gradient accumulation,
    averaging and loss scaling. A model that is saved after the switch reloads with SGD, and
    `BackupAndRestore` resumes with it.

    Args:
        switch_epoch: Epochs from this index on use SGD; the first epoch has the index 0.
        learning_rate: SGD's rate, or a schedule, whose steps count from the switch. `None`
            estimates the rate as SWATS does (Keskar and Socher, 2017). Each of Adam's last 100
            steps p, with its gradient g, gives the rate p.p / -p.g, and the positive ones are
            averaged with the decay `beta_2`. A `LearningRateScheduler` goes on setting the rate.
        estimate_factor: Multiplies an estimated rate. Adam's momentum smooths its steps, so plain
            SGD can be unsteady at the full estimate; if the loss rises at the switch, try 0.1.
        max_estimate: A ceiling on the product. The estimate has no bound where gradients vanish, as
            on data that the model has all but learned.

    Attributes:
        switched_at: The index of the epoch at which this callback switched, once it has.
        sgd_rate: The rate that SGD began with.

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
        self._is_watching = False
        self._before: AdamState | None = None
        self._rates: list[float] = []
        self._awaiting_backup: list[Optimizer] = []

    def set_model(self, model: keras.Model) -> None:
        super().set_model(model)
        if self._awaiting_backup or model.optimizer is None or not _is_adam(model.optimizer):
            return
        # `BackupAndRestore` would load SGD's state into Adam, which skips it, and the rate with it.
        self._awaiting_backup = list(dict.fromkeys([model.optimizer, unwrapped(model.optimizer)]))
        for optimizer in self._awaiting_backup:
            optimizer.load_own_variables = partial(self._restore, optimizer)

    def on_train_begin(self, logs: Any = None) -> None:
        optimizer = unwrapped(self.model.optimizer)
        if not isinstance(optimizer, keras.optimizers.Adam | keras.optimizers.SGD):
            raise ValueError(f"AdamToSGD expects Adam or AdamW, got {type(optimizer).__name__}.")

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._stop_awaiting_backup()
        if epoch >= self.switch_epoch and _is_adam(self.model.optimizer):
            self._switch(epoch)
        self._before, self._rates = None, []
        self._is_watching = (
            self.learning_rate is None
            and epoch + 1 >= self.switch_epoch
            and _is_adam(self.model.optimizer)
        )

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if not self._is_watching or batch + 1 < (self.params.get("steps") or 0) - _WATCHED_STEPS:
            return
        state = AdamState(unwrapped(self.model.optimizer))
        if self._before and state.step == self._before.step + 1:
            self._rates.append(state.sgd_rate(self._before))
        self._before = state

    def on_train_end(self, logs: Any = None) -> None:
        self._stop_awaiting_backup()
        self._before = None

    def _switch(self, epoch: int) -> None:
        rate = self._estimate() if self.learning_rate is None else self.learning_rate
        if rate is None:
            warnings.warn(
                f"Adam has no step to estimate SGD's rate from, so it runs epoch {epoch + 1} too.",
                stacklevel=2,
            )
            return
        if self.learning_rate is None:
            rate = min(rate * self.estimate_factor, self.max_estimate)
        self._install_sgd(rate)
        sgd = unwrapped(self.model.optimizer)
        self.switched_at, self.sgd_rate = (
            epoch,
            float(keras.ops.convert_to_numpy(sgd.learning_rate)),
        )
        message = f"Epoch {epoch + 1}: switching from Adam to SGD, at the rate {self.sgd_rate:.3g}"
        logger.info(message)
        if self.params.get("verbose") and not logger.isEnabledFor(logging.INFO):
            print(message)

    def _estimate(self) -> float | None:
        adam = unwrapped(self.model.optimizer)
        if rates := [rate for rate in self._rates[-_WATCHED_STEPS:] if 0 < rate < np.inf]:
            return float(np.average(rates, weights=adam.beta_2 ** np.arange(len(rates))[::-1]))
        state = AdamState(adam)  # no single step was seen: a resumed run, or several at a time
        return state.sgd_rate() if state.step else None

    def _install_sgd(self, rate: Any) -> None:
        old = self.model.optimizer
        settings = {name: getattr(unwrapped(old), name) for name in _KEPT_SETTINGS}
        new = keras.optimizers.SGD(rate, **settings)
        if old is not unwrapped(old):
            scale = float(old.dynamic_scale.numpy()) if old.built else old.initial_scale
            new = keras.optimizers.LossScaleOptimizer(new, scale, old.dynamic_growth_steps)
        install(self.model, new)

    def _restore(self, optimizer: Optimizer, store: Any) -> None:
        if len(store.keys()) < len(optimizer.variables):
            if _is_adam(self.model.optimizer):
                self._install_sgd(self.learning_rate or 0.0)  # the backup has the real rate
            is_inner = optimizer is unwrapped(optimizer)
            optimizer = unwrapped(self.model.optimizer) if is_inner else self.model.optimizer
        type(optimizer).load_own_variables(optimizer, store)

    def _stop_awaiting_backup(self) -> None:
        while self._awaiting_backup:
            del self._awaiting_backup.pop().load_own_variables


def _is_adam(optimizer: Optimizer) -> bool:
    return isinstance(unwrapped(optimizer), keras.optimizers.Adam)
