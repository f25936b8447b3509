"""A BERT encoder with mean pooling, from token ids to a unit vector, all on the virtual NPU.

    ironsand run sentence_embeddings.py sentence-transformers/all-MiniLM-L6-v2 "A cat" "A kitten"

prints the cosine of each pair of texts. The model is a folder or a Hugging Face name. With no
arguments, it checks each step of a small encoder of random weights.
"""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import iron
import iron.functional as F
from iron import Scratchpad
from iron.lm import Checkpoint, Embedding, LayerNorm, Linear, NoCache, activation, renamed

# From the checkpoint's names to those of the classes below.
RENAMES = {
    "embeddings.word_embeddings": "words",
    "embeddings.position_embeddings": "positions",
    "embeddings.token_type_embeddings": "types",
    "embeddings.LayerNorm": "norm",
    "encoder.layer": "layers",
    "attention.self.query": "query",
    "attention.self.key": "key",
    "attention.self.value": "value",
    "attention.output.dense": "merge",
    "attention.output.LayerNorm": "attention_norm",
    "intermediate.dense": "widen",
    "output.dense": "narrow",
    "output.LayerNorm": "output_norm",
}


class Layer(iron.Graph):
    """BERT norms after each residual sum, and every row attends to every other."""

    def __init__(self, c):
        width = c.hidden_size
        self.query, self.key, self.value, self.merge = (Linear(width, width) for _ in range(4))
        self.widen = Linear(width, c.intermediate_size)
        self.narrow = Linear(c.intermediate_size, width)
        self.attention_norm = LayerNorm(width, c.layer_norm_eps)
        self.output_norm = LayerNorm(width, c.layer_norm_eps)
        self.heads, self.act = c.num_attention_heads, activation(c.hidden_act)

    def body(self, x):
        shape = (x.shape[0], self.heads, -1)
        q, k, v = (linear(x).reshape(shape) for linear in (self.query, self.key, self.value))
        x = self.attention_norm(x + self.merge(NoCache().attend(None, q, k, v)))
        return self.output_norm(x + self.narrow(self.act(self.widen(x))))


class SentenceEncoder(iron.Graph):
    """`c` has the settings of `config.json`. One compiled version serves texts of every length."""

    def __init__(self, c):
        if getattr(c, "position_embedding_type", "absolute") != "absolute":
            raise NotImplementedError("this encoder has only absolute positions")
        self.width, self.longest = c.hidden_size, c.max_position_embeddings
        self.words = Embedding(c.vocab_size, self.width)
        self.positions = Embedding(self.longest, self.width)
        self.types = Embedding(getattr(c, "type_vocab_size", 2), self.width)
        self.norm = LayerNorm(self.width, c.layer_norm_eps)
        self.layers = [Layer(c) for _ in range(c.num_hidden_layers)]

    def body(self, ids, *, length: Scratchpad[np.int32]):
        x = self.words(ids[:length]) + self.positions.weight[:length] + self.types.weight[0]
        x = self.norm(x)
        for layer in self.layers:
            x = layer(x)
        # Dividing by the root of the mean square leaves a length of the root of the width.
        return F.rms_norm(x.mean(0), self.width, eps=1e-12) * self.width**-0.5

    def embed(self, ids):
        """The unit vector for a list of at most `longest` token ids."""
        padded = np.zeros(self.longest, np.int32)
        padded[: len(ids)] = ids
        return np.float32(self(padded, length=len(ids)))


def load(folder):
    config = json.loads(Path(folder, "config.json").read_text("utf-8-sig"))
    encoder = SentenceEncoder(SimpleNamespace(**config))
    tensors = Checkpoint(folder).tensors
    used = {name: x for name, x in tensors.items() if "pooler" not in name and "_ids" not in name}
    encoder.load_state_dict(renamed(used, RENAMES))
    return encoder


def compare_texts(model, texts):
    from huggingface_hub import snapshot_download
    from tokenizers import Tokenizer

    wanted = ["config.json", "model.safetensors", "tokenizer.json"]
    folder = model if Path(model).is_dir() else snapshot_download(model, allow_patterns=wanted)
    encoder, tokenizer = load(folder), Tokenizer.from_file(str(Path(folder, "tokenizer.json")))
    tokenizer.no_padding()
    tokenizer.enable_truncation(encoder.longest)
    vectors = np.stack([encoder.embed(tokenizer.encode(text).ids) for text in texts])
    for text, cosines in zip(texts, vectors @ vectors.T, strict=True):
        print(*(f"{cosine:5.2f}" for cosine in cosines), text)


def check_random_encoder():
    sizes = {"vocab_size": 50, "hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1}
    rest = {"num_attention_heads": 2, "max_position_embeddings": 16, "layer_norm_eps": 1e-12}
    encoder = SentenceEncoder(SimpleNamespace(**sizes, **rest, hidden_act="gelu"))
    random = np.random.default_rng(0)
    places = encoder.held().values()
    encoder.load_state_dict({path: random.normal(0, 0.2, place.shape) for path, place in places})
    encoder.compile(ids=((16,), np.int32), check=True)
    assert abs(np.linalg.norm(encoder.embed([3, 1, 4, 1, 5])) - 1) < 0.01
    print("PASS!")


if __name__ == "__main__":
    if len(sys.argv) == 2:
        sys.exit("give a model and then some texts")
    if sys.argv[1:]:
        compare_texts(sys.argv[1], sys.argv[2:])
    else:
        check_random_encoder()
