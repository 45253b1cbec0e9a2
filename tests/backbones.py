"""Tiny backbones with random weights, in folders as `save_pretrained` writes them."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, SentencePieceUnigramTokenizer

from .samples import JUDGMENT, toy_documents

WIDTH, LAYERS, POSITIONS, SIZE = 16, 3, 64, 600


def tokenizer_of(family):
    texts = [JUDGMENT, *(document.text for document in toy_documents(30))]
    options = {"vocab_size": SIZE, "show_progress": False}
    if family == "roberta":
        tokenizer, marks = ByteLevelBPETokenizer(), ["<s>", "<pad>", "</s>"]
    elif family == "bert":
        tokenizer, marks = BertWordPieceTokenizer(), ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    else:
        tokenizer, marks = SentencePieceUnigramTokenizer(), ["<pad>", "<unk>", "[CLS]", "[SEP]"]
        tokenizer.normalizer, options["unk_token"] = None, "<unk>"
    tokenizer.train_from_iterator(texts, special_tokens=marks, **options)
    return tokenizer


def write_backbone(folder, family, seed=0, bare=False):
    """A `bare` one has no prefix to its weights' names, and no pooler."""
    tables = {"word": SIZE, "position": POSITIONS + 2 * (family == "roberta"), "token_type": 2}
    dense, norms = ["pooler", "pooler.dense"], ["embeddings.LayerNorm"]
    if family == "albert":
        layer = "encoder.albert_layer_groups.0.albert_layers.0"
        dense += [f"{layer}.attention.{part}" for part in ("query", "key", "value", "dense")]
        dense += [f"{layer}.ffn", f"{layer}.ffn_output", "encoder.embedding_hidden_mapping_in"]
        norms += [f"{layer}.attention.LayerNorm", f"{layer}.full_layer_layer_norm"]
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS) if family != "albert"):
        dense += [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        dense += [
            f"{layer}.{part}.dense" for part in ("attention.output", "intermediate", "output")
        ]
        norms += [f"{layer}.{part}.LayerNorm" for part in ("attention.output", "output")]

    rng = np.random.default_rng(seed)
    weights = {
        f"embeddings.{x}_embeddings.weight": rng.normal(size=(n, WIDTH)) for x, n in tables.items()
    }
    weights["embeddings.token_type_embeddings.weight"] *= family != "roberta"  # as roberta-base
    weights |= {f"{name}.weight": rng.normal(0, 0.1, (WIDTH, WIDTH)) for name in dense}
    weights |= {f"{name}.weight": np.ones(WIDTH) for name in norms}
    weights |= {f"{name}.bias": np.zeros(WIDTH) for name in dense + norms}
    config = {
        "model_type": family,
        "vocab_size": SIZE,
        "num_hidden_layers": LAYERS,
        "max_position_embeddings": tables["position"],
        **dict.fromkeys(["hidden_size", "intermediate_size", "embedding_size"], WIDTH),
        **dict.fromkeys(["num_attention_heads", "type_vocab_size"], 2),
        **dict.fromkeys(["num_hidden_groups", "inner_group_num"], 1),
        **dict.fromkeys(["hidden_dropout_prob", "attention_probs_dropout_prob"], 0.0),
    }
    folder.mkdir(parents=True, exist_ok=True)
    named = {f"{family}.{name}": values.astype("float32") for name, values in weights.items()}
    if bare:
        named = {x.removeprefix(f"{family}."): w for x, w in named.items() if "pooler" not in x}
    save_file(named, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    if not (folder / "tokenizer.json").exists():
        tokenizer_of(family).save(str(folder / "tokenizer.json"))
    return folder
