"""Pretrained transformers: loading them, tokenizing for them, and caching their outputs."""
