"""Pretrained transformers: finding them, their subwords, and a cache of their outputs."""
