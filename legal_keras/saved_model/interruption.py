"""Stops one run of a graph Session from another thread, and leaves its other runs alone.

TensorFlow can only time a run out, or close the whole session. But when any op of a run fails, it
ends the run at the next step of each loop. So every run includes a guard op, which waits on a
queue for a verdict. The run itself sends "finished" when its outputs are ready. Another thread may
send "abandoned" before that, and then the guard fails.
"""

import itertools
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

_MAX_RUNS = 16  # Each run in progress needs a queue of its own. Any more wait for one.
# A loop keeps its thread until it ends. In TensorFlow's pool, which has a thread for each core, a
# few long runs would leave none for a short run, or for the guard. An op may still use every core.
ON_THIS_THREAD = tf.compat.v1.RunOptions(inter_op_thread_pool=-1)


class Interrupter:
    """Adds the guard to the default graph, which must be the session's.

    Attributes:
        feeds: The names of the tensors that a run must feed, with the values that `watch` gives.
        targets: For each signature, the names of the ops that a run must include.
    """

    def __init__(self, session: Any, signatures: Mapping[str, Any]) -> None:
        self._session = session
        self._run_numbers = itertools.count(1)
        self._free_queues: SimpleQueue[int] = SimpleQueue()
        for index in range(_MAX_RUNS):
            self._free_queues.put(index)

        queue_index, number = (tf.compat.v1.placeholder(tf.int64, ()) for _ in range(2))
        self.feeds = [queue_index.name, number.name]
        self.targets: dict[str, list[str]] = {}
        with tf.device("CPU"):
            queues = [tf.queue.FIFOQueue(-1, [tf.int64], [()]) for _ in range(_MAX_RUNS)]
            queue = tf.queue.QueueBase.from_list(queue_index, queues)
            # A verdict is the run's number, negated for "abandoned". One that came too late for
            # an earlier run is skipped.
            [verdict] = tf.while_loop(
                lambda verdict: tf.not_equal(tf.abs(verdict), number),
                lambda _: [queue.dequeue()],
                [tf.zeros((), tf.int64)],
            )
            guard = tf.raw_ops.Assert(condition=verdict > 0, data=["the run was abandoned"])
            self._abandon = queue.enqueue(-number)
            for name, signature in signatures.items():
                names = [x.name for x in signature.outputs.values() if ":" in x.name]
                # To depend on a function call itself is to wait only for its side effects.
                outputs = [tf.identity(session.graph.get_tensor_by_name(x)) for x in names]
                with tf.control_dependencies(outputs):
                    self.targets[name] = [guard.name, queue.enqueue(number).name]

    @contextmanager
    def watch(self, abandoned: Future[None]) -> Iterator[list[NDArray[np.int64]]]:
        """Yields the values of `feeds` for one run, which fails soon after `abandoned` is done."""
        index = self._free_queues.get()
        values = [np.array(index, np.int64), np.array(next(self._run_numbers), np.int64)]
        feeds = dict(zip(self.feeds, values, strict=True))
        try:
            abandoned.add_done_callback(
                lambda _: self._session.run(self._abandon, feeds, ON_THIS_THREAD)
            )
            yield values
        finally:
            self._free_queues.put(index)
