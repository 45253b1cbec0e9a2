"""Makes TensorFlow quick on tiny models, in the tests and in every process that they start.

conftest.py runs this file, and puts its folder on PYTHONPATH, where Python finds it at start-up.
"""

import gc

import wrapt

gc.set_threshold(50_000, 20, 20)  # tracing makes many objects, and few of them are garbage


@wrapt.when_imported("tensorflow")
def _trace_quickly(tf):
    from tensorflow.python.util import tf_stack

    # A test's graph takes longer to optimise than to run. An export's Session keeps it on.
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    # TensorFlow spends a fifth of its tracing on noting the Python stack that made each op.
    stack = tf_stack.extract_stack()
    tf_stack.extract_stack = lambda stacklevel=1: stack
