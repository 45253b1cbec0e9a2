"""Named entity recognition: labelled spans in a text."""
