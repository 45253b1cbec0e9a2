"""The ranges of the integer features that a model is given for each token.

They are separate from the code that computes the features, so that building a model does not need
TensorFlow.
"""

PADDING, UNKNOWN, FIRST_WORD = 0, 1, 2  # word ids; zero is padding for shapes and gaps too

AFFIXES = ((0, 3), (-2, 2), (-4, 4))  # (position, length) in characters: a prefix, two suffixes
AFFIX_BUCKETS = 4096  # each affix is hashed to one of this many ids
NUM_AFFIX_IDS = len(AFFIXES) * AFFIX_BUCKETS

# A token's shape is its letter case (mixed, lower, title, upper, digits or other) and its length.
LONGEST_SHAPE = 8  # longer tokens count as this many characters
NUM_SHAPES = 6 * LONGEST_SHAPE + 1

# A token's gap is the kind of whitespace before it. GLUED means none, and WIDE means several
# spaces or a tab.
GLUED, ONE_SPACE, WIDE, NEW_LINE, INDENTED_LINE, BLANK_LINE, TEXT_START = range(1, 8)
NUM_GAPS = 8

# The inputs that an entity model may ask for, each with its shape after the batch axis.
TOKEN_INPUTS = {
    "words": (None,),
    "affixes": (None, len(AFFIXES)),
    "shapes": (None,),
    "gaps": (None,),
}

# A token's offset is its number in its sentence, from 1. Later tokens share the last offset.
NUM_OFFSETS = 17
NUM_POSITION_FEATURES = 8

# The inputs that a role model may ask for. "positions" is float32, and has a row for each sentence,
# which is all zero only at padding. The others have a row for each token.
SENTENCE_INPUTS = {
    "words": (None,),
    "shapes": (None,),
    "offsets": (None,),
    "sentence_ids": (None,),
    "positions": (None, NUM_POSITION_FEATURES),
}
