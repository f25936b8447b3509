"""A tiny random Llama on disk, and the same model in NumPy."""

import json
import struct

import numpy as np
from ml_dtypes import bfloat16

CONFIG = {
    "model_type": "llama",
    "vocab_size": 96,
    "hidden_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 32,
    "intermediate_size": 96,
    "max_position_embeddings": 100,
    "rms_norm_eps": 1e-5,
    "rope_theta": 500,
    "rope_scaling": {
        "rope_type": "llama3",
        "factor": 4,
        "low_freq_factor": 1,
        "high_freq_factor": 4,
        "original_max_position_embeddings": 64,
    },
}
_DTYPES = {"bfloat16": "BF16", "float16": "F16", "float32": "F32", "int64": "I64"}
_DTYPES |= {"uint16": "U16", "uint32": "U32", "uint64": "U64"}
_DTYPES |= {"float8_e4m3fn": "F8_E4M3", "float8_e5m2": "F8_E5M2"}


def write_raw(path, header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
    return path


def write_tensors(path, tensors, alignment=8):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, array in tensors.items():
        offsets = [len(data), len(data) + array.nbytes]
        dtype = _DTYPES[array.dtype.name]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    text = json.dumps(header).encode()
    return write_raw(path, text + b" " * ((alignment - len(text)) % 8), data)


def weights():
    shapes = {"model.embed_tokens": (96, 64), "lm_head": (96, 64), "model.norm": (64,)}
    for layer in range(2):
        parts = {"input_layernorm": (64,), "post_attention_layernorm": (64,)}
        for name, shape in {"q": (128, 64), "k": (64, 64), "v": (64, 64), "o": (64, 128)}.items():
            parts[f"self_attn.{name}_proj"] = shape
        for name, shape in {"gate": (96, 64), "up": (96, 64), "down": (64, 96)}.items():
            parts[f"mlp.{name}_proj"] = shape
        shapes |= {f"model.layers.{layer}.{name}": shape for name, shape in parts.items()}
    rng = np.random.default_rng(0)
    return {
        f"{name}.weight": (rng.normal(size=shape) / 8 + (len(shape) == 1)).astype(bfloat16)
        for name, shape in shapes.items()
    }


def write_model(folder, **changes):
    (folder / "config.json").write_text(json.dumps(CONFIG | changes))
    write_tensors(folder / "model.safetensors", weights())
    return folder


def numpy_logits(tokens):
    """At every position, in float64."""
    w = {name.removesuffix(".weight"): x.astype(np.float64) for name, x in weights().items()}
    count = len(tokens)
    rates = 500.0 ** -(np.arange(16) / 16)
    blend = np.clip((64 * rates / (2 * np.pi) - 1) / 3, 0, 1)
    turns = np.exp(1j * np.outer(np.arange(count), (1 - blend) * rates / 4 + blend * rates))

    def norm(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * w[name]

    def heads(x, name, turned):
        x = (x @ w[name].T).reshape(count, -1, 32).swapaxes(0, 1)
        pairs = (x[..., :16] + 1j * x[..., 16:]) * (turns if turned else 1)
        return np.repeat(np.concatenate([pairs.real, pairs.imag], -1), 4 // len(x), axis=0)

    x = w["model.embed_tokens"][tokens]
    for layer in ("model.layers.0.", "model.layers.1."):
        normed = norm(x, layer + "input_layernorm")
        q, k, v = (heads(normed, f"{layer}self_attn.{name}_proj", name != "v") for name in "qkv")
        shares = np.tril(np.exp(q @ k.swapaxes(1, 2) / np.sqrt(32)))
        mixed = (shares / shares.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(count, -1)
        x = x + mixed @ w[layer + "self_attn.o_proj"].T
        normed = norm(x, layer + "post_attention_layernorm")
        gate, up = (normed @ w[f"{layer}mlp.{name}_proj"].T for name in ("gate", "up"))
        x = x + gate / (1 + np.exp(-gate)) * up @ w[layer + "mlp.down_proj"].T
    return norm(x, "model.norm") @ w["lm_head"].T
