"""A tiny random checkpoint of each family, and the logits that `transformers` gave for it.

To store those logits again, run this file where torch and transformers are installed. The tests
need neither: they make the same checkpoints from the seeds, and read `families.npz`.
"""

import json
import tempfile
import zlib
from pathlib import Path

import numpy as np
from ml_dtypes import bfloat16

STORED = Path(__file__).with_suffix(".npz")
TOKENS = [(37 * i * i + 11 * i + 5) % 96 for i in range(24)]
# A prompt of two chunks, and then decode steps. All are longer than the sliding windows.
LENGTHS = (20, 21, 22, 23, 24)

_COMMON = {
    "vocab_size": 96,
    "hidden_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "intermediate_size": 96,
    "max_position_embeddings": 64,
    "pad_token_id": None,
}
_WINDOW = {"use_sliding_window": True, "sliding_window": 5}
_LONG_ROPE = {"type": "longrope", "short_factor": [1 + i / 4 for i in range(16)]}
_HYBRID = {
    "model_type": "granitemoehybrid",
    "layer_types": ["attention", "attention"],
    "num_local_experts": 0,
    "shared_intermediate_size": 128,
    "attention_multiplier": 0.3,
}
_GEMMA = {"model_type": "gemma3_text", "head_dim": 32, "sliding_window": 5}
_MAMBA = {**_HYBRID, "mamba_n_heads": 4, "mamba_d_state": 16}
_GEMMA4 = {"model_type": "gemma4_text", "head_dim": 32, "sliding_window": 5}
_SLIDING, _GLOBAL = "sliding_attention", "full_attention"
# Each leaves out what its family has a default for, so that the defaults are compared too.
_CASES = {
    "llama": {
        "model_type": "llama",
        "attention_bias": True,
        "mlp_bias": True,
        "hidden_act": "gelu",
        "rope_scaling": {"rope_type": "linear", "factor": 3.0},
    },
    "qwen2": {"model_type": "qwen2", "max_window_layers": 1, "rope_theta": 100.0, **_WINDOW},
    "qwen3": {"model_type": "qwen3", "tie_word_embeddings": True},
    "granite": {
        "model_type": "granite",
        "attention_multiplier": 0.3,
        "embedding_multiplier": 3.0,
        "residual_multiplier": 0.6,
        "logits_scaling": 1.5,
    },
    "granite_hybrid": {**_HYBRID, "position_embedding_type": "rope", "residual_multiplier": 0.6},
    "granite_hybrid_without_rope": {**_HYBRID, "attention_bias": True},
    "phi3": {"model_type": "phi3", "sliding_window": 5},
    "phi4": {
        "model_type": "phi3",
        "hidden_size": 128,
        "partial_rotary_factor": 0.5,
        "original_max_position_embeddings": 32,
        "max_position_embeddings": 256,
        "rope_scaling": _LONG_ROPE | {"long_factor": [9.0] * 16},
    },
    "smollm3": {"model_type": "smollm3", "no_rope_layer_interval": 2, **_WINDOW},
    "gemma3": {
        **_GEMMA,
        "query_pre_attn_scalar": 20,
        "sliding_window_pattern": 2,
        "rope_local_base_freq": 20.0,
        "rope_scaling": {"rope_type": "linear", "factor": 2.0},
    },
    "gemma3_by_layer_type": {
        **_GEMMA,
        "layer_types": ["full_attention", "sliding_attention"],
        "rope_parameters": {
            "full_attention": {"rope_type": "default", "rope_theta": 30.0},
            "sliding_attention": {"rope_type": "default", "rope_theta": 3000.0},
        },
    },
    "granite_mamba": {**_MAMBA, "layer_types": ["mamba", "attention"], "residual_multiplier": 0.6},
    "granite_mamba_in_groups": {
        **_MAMBA,
        "layer_types": None,
        "mamba_n_groups": 2,
        "mamba_d_conv": 3,
        "mamba_conv_bias": False,
        "mamba_proj_bias": True,
    },
    "lfm2": {"model_type": "lfm2", "full_attn_idxs": [1], "block_multiple_of": 32},
    "lfm2_with_biases": {
        "model_type": "lfm2",
        "layer_types": [_GLOBAL, "conv"],
        "block_ff_dim": 128,
        "block_auto_adjust_ff_dim": False,
        "conv_bias": True,
        "conv_L_cache": 4,
    },
    "gemma4": {
        **_GEMMA4,
        "num_hidden_layers": 4,
        "layer_types": [_SLIDING, _GLOBAL] * 2,
        "global_head_dim": 64,
        "num_kv_shared_layers": 2,
        "use_double_wide_mlp": True,
        "hidden_size_per_layer_input": 32,
        "vocab_size_per_layer_input": 96,
        "final_logit_softcapping": 3.0,
    },
    "gemma4_without_layer_inputs": {
        **_GEMMA4,
        "hidden_size_per_layer_input": 0,
        "per_layer_config": {"1": {"head_dim": 64}},
        "attention_bias": True,
    },
}
CONFIGS = {case: _COMMON | settings for case, settings in _CASES.items()}
BERT = _COMMON | {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12}
BERT_LENGTHS = (1, 7, 24)


def random_weights(shapes):
    """NumPy promises that `RandomState` gives the same numbers in every release."""
    weights = {}
    for name, shape in shapes.items():
        values = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
        scale = shape[-1] ** -0.5 if len(shape) == 2 else 0.3
        middle = name.endswith(("norm.weight", "LayerNorm.weight", "layer_scalar"))
        weights[name] = (values * scale + middle).astype(bfloat16)
    return weights


def stored(case):
    """The shapes of the weights, the float32 logits, and the error of `transformers` in bf16."""
    with np.load(STORED) as file:
        shapes = json.loads(file["shapes"].item())[case]
        return shapes, file[f"{case}.logits"], float(file[f"{case}.error"])


def stored_bert():
    """The shapes of the weights of `BERT`, and the mean of its rows for each of `BERT_LENGTHS`."""
    with np.load(STORED) as file:
        return json.loads(file["shapes"].item())["bert"], file["bert.embeddings"]


def _bert_embeddings():
    import torch
    from transformers import BertConfig, BertModel

    model = BertModel(BertConfig(**BERT)).eval()
    shapes = {name: list(each.shape) for name, each in model.state_dict().items()}
    weights = random_weights(shapes)
    model.load_state_dict({name: torch.tensor(np.float32(x)) for name, x in weights.items()})
    with torch.no_grad():
        rows = [model(torch.tensor([TOKENS[:n]])).last_hidden_state[0] for n in BERT_LENGTHS]
    return shapes, np.stack([each.mean(0).numpy() for each in rows])


def _store():
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    arrays, all_shapes = {}, {}
    for case, settings in CONFIGS.items():
        logits = {}
        for dtype in (torch.float32, torch.bfloat16):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "config.json").write_text(json.dumps(settings))
                config = AutoConfig.from_pretrained(folder)
            model = AutoModelForCausalLM.from_config(config, dtype=dtype).eval()
            parameters = dict(model.named_parameters())
            parameters |= {name: x for name, x in model.named_buffers() if "layer_scalar" in name}
            all_shapes[case] = {name: list(each.shape) for name, each in parameters.items()}
            with torch.no_grad():
                for name, values in random_weights(all_shapes[case]).items():
                    parameters[name].copy_(torch.from_numpy(values.astype(np.float32)))
                every = model(torch.tensor([TOKENS]), use_cache=False).logits[0].float().numpy()
            logits[dtype] = every[[length - 1 for length in LENGTHS]]
        arrays[f"{case}.logits"] = logits[torch.float32]
        arrays[f"{case}.error"] = np.abs(logits[torch.bfloat16] - logits[torch.float32]).max()
    all_shapes["bert"], arrays["bert.embeddings"] = _bert_embeddings()
    np.savez_compressed(STORED, shapes=json.dumps(all_shapes).encode(), **arrays)


if __name__ == "__main__":
    _store()
