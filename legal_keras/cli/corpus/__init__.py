"""The parts of a run over a corpus: its documents, answers, progress file and output."""
