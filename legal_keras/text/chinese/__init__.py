"""Readers of Chinese criminal texts, in core TensorFlow ops: defendants' names, and verdicts."""
