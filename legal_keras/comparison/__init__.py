"""Repeats the experiments of Le et al. (2020) on any data set, for `legal-keras compare`."""

__all__: list[str] = []
