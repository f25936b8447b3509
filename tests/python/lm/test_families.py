import dataclasses
import importlib
import json

import numpy as np
import pytest

import iron.functional as F
import iron.lm
from aie.iron.device import from_name
from ironsand._cli import main
from lm import families
from lm.tiny_model import write_tensors

CLASSES = {
    "llama": "llama.Llama",
    "qwen2": "qwen2.Qwen2",
    "qwen3": "qwen3.Qwen3",
    "granite": "granite.Granite",
    "granitemoehybrid": "granite_hybrid.GraniteHybrid",
    "phi3": "phi3.Phi4",
    "smollm3": "smollm3.SmolLM3",
    "gemma3_text": "gemma3.Gemma3",
    "gemma4_text": "gemma4.Gemma4",
    "lfm2": "lfm2.Lfm2",
}


def write_case(folder, case, **changes):
    (folder / "config.json").write_text(json.dumps(families.CONFIGS[case] | changes))
    write_tensors(folder / "model.safetensors", families.random_weights(families.stored(case)[0]))
    return folder


@pytest.mark.parametrize("case", families.CONFIGS)
def test_prompt_and_decode_steps_agree_with_transformers(tmp_path, capsys, case):
    package, name = CLASSES[families.CONFIGS[case]["model_type"]].split(".")
    cls = getattr(importlib.import_module(f"iron.applications.{package}.model"), name)
    config = cls.Config.read(write_case(tmp_path, case) / "config.json")
    config = dataclasses.replace(config, prefill_chunk=16)
    model = cls(config, iron.lm.Checkpoint(tmp_path).tree()).load_versions()
    _, expected, error_in_bf16 = families.stored(case)
    actual = np.float32([model.logits(families.TOKENS[:length]) for length in families.LENGTHS])
    np.testing.assert_allclose(actual, expected, rtol=0, atol=3 * error_in_bf16)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("case", ["phi4", "gemma4", "granite_mamba"])
def test_the_steps_pass_their_checks_under_the_sanitizer(tmp_path, monkeypatch, case):
    monkeypatch.setenv("IRONSAND_SANITIZE", "1")
    monkeypatch.setenv("IRONSAND_STRICT", "1")
    model = iron.lm.CausalLM.from_checkpoint(write_case(tmp_path, case), max_seq_len=24)
    model.load_versions(check=True, dev=from_name("npu1", n_cols=None))
    _, expected, error_in_bf16 = families.stored(case)
    actual = np.float32([model.logits(families.TOKENS[:length]) for length in families.LENGTHS[:2]])
    np.testing.assert_allclose(actual, expected[:2], rtol=0, atol=3 * error_in_bf16)


@pytest.mark.parametrize("case", ["phi4", "gemma3", "granite_mamba"])
def test_a_quantised_model_is_the_plain_one_with_the_weights_that_its_blocks_stand_for(
    tmp_path, case
):
    told = []
    model = iron.lm.CausalLM.from_checkpoint(
        write_case(tmp_path, case),
        max_seq_len=24,
        quantize="q4",
        progress=lambda *x: told.append(x),
    )
    assert told == sorted(told) and told[-1][0] == told[-1][1] > told[0][0]
    weights = {name: np.asarray(array) for name, array in model.weights.items()}
    weights.setdefault("lm_head.weight", weights["model.embed_tokens.weight"])
    for name, array in weights.items():
        if array.ndim == 2 and "embed" not in name:
            weights[name] = F.dequantize_q4(F.quantize_q4(array), array.shape)
    plain = iron.lm.CausalLM(dataclasses.replace(model.config, quantize=None), weights)
    actual, expected = (
        np.float32([each.logits(families.TOKENS[:length]) for length in families.LENGTHS[:2]])
        for each in (model.load_versions(check=True), plain.load_versions())
    )
    np.testing.assert_allclose(actual, expected, rtol=0, atol=3 * families.stored(case)[2])
    with pytest.raises(ValueError, match='quantize must be "q4"'):
        iron.lm.load(tmp_path, quantize="q8")


@pytest.mark.parametrize("case", ["lfm2", "granite_mamba"])
def test_a_recurrent_state_follows_prompts_that_change_and_go_on(tmp_path, case):
    config = iron.lm.DecoderConfig.read(write_case(tmp_path, case) / "config.json")
    # The context ends inside a chunk.
    config = dataclasses.replace(config, prefill_chunk=7, max_seq_len=24)
    model = iron.lm.CausalLM(config, iron.lm.Checkpoint(tmp_path).tree()).load_versions()
    _, expected, error_in_bf16 = families.stored(case)
    random = np.random.default_rng(0)
    for shared in (0, 3, 6, 7, 8, 14, 19, 20, 21, 22):
        # What runs first shares a start with the tokens, and may go on with others.
        others = random.integers(96, size=random.integers(3)).tolist()
        model.logits([*families.TOKENS[:shared], *others] or [1])
        for which in random.integers(len(families.LENGTHS), size=2):
            actual = np.float32(model.logits(families.TOKENS[: families.LENGTHS[which]]))
            np.testing.assert_allclose(actual, expected[which], rtol=0, atol=3 * error_in_bf16)
        model.forget(random.integers(30))


def test_the_decoder_of_a_model_with_towers_is_found(tmp_path, capsys):
    expected = iron.lm.load(write_case(tmp_path, "gemma4")).logits([1, 2, 3])
    weights = families.random_weights(families.stored("gemma4")[0])
    weights["model.layers.3.self_attn.k_proj.weight"] = np.ones((64, 64), np.float32)
    weights = {name.replace("model.", "model.language_model.", 1): x for name, x in weights.items()}
    write_tensors(tmp_path / "model.safetensors", weights | {"model.vision_tower.x": np.int64([1])})
    whole = {"model_type": "gemma4", "text_config": families.CONFIGS["gemma4"], "eos_token_id": 9}
    (tmp_path / "config.json").write_text(json.dumps(whole))
    model = iron.lm.load(tmp_path)
    assert (model.name, model.eos, capsys.readouterr().err) == ("Gemma4", (9,), "")
    assert model.Config.from_json(whole) == model.config
    np.testing.assert_array_equal(model.logits([1, 2, 3]), expected)


def test_load_and_the_command_choose_by_model_type(tmp_path, capsys, monkeypatch):
    import tokenizers

    model = iron.lm.load(write_case(tmp_path, "gemma3"), max_seq_len=32)
    assert (model.name, model.config.max_seq_len, model.eos) == ("Gemma3", 32, (1,))
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({f"w{i}": i for i in range(96)}))
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    monkeypatch.setattr("os.environ", {})  # The command sets variables for its own process.
    assert main(["generate", str(tmp_path), "--prompt", "w7", "--max-tokens", "2"]) == 0
    assert capsys.readouterr().out.split() == [f"w{id}" for id in model.generate([7], 2)]


@pytest.mark.parametrize(
    ("case", "changes", "error", "cause"),
    [
        ("llama", {"model_type": "mamba"}, NotImplementedError, '"mamba".*qwen3.*unsupported'),
        ("gemma3", {"final_logit_softcapping": 30}, NotImplementedError, "final_logit_softcap"),
        ("gemma3", {"sliding_window_pattern": 0}, ValueError, "sliding_window_pattern"),
        ("gemma3", {"query_pre_attn_scalar": 0}, ValueError, "scale of attention"),
        ("qwen2", {"layer_types": ["full_attention"]}, ValueError, "an entry for each layer"),
        ("qwen2", {"layer_types": ["mamba", 1]}, ValueError, r"layer_types\[1\] must be a string"),
        ("qwen3", {"partial_rotary_factor": 0.5}, NotImplementedError, "partial_rotary_factor"),
        ("granite_hybrid", {"num_local_experts": 4}, NotImplementedError, "experts"),
        ("granite_hybrid", {"layer_types": ["conv"] * 2}, NotImplementedError, 'type "conv"'),
        ("granite_mamba", {"time_step_limit": [0, 9]}, NotImplementedError, "time_step_limit"),
        ("granite_mamba", {"mamba_d_head": 16}, ValueError, "mamba_d_head must be"),
        ("granite_mamba", {"mamba_n_groups": 3}, ValueError, "mamba_n_groups must divide"),
        ("lfm2", {"conv_L_cache": 1}, ValueError, "2 to 64 taps"),
        ("lfm2", {"block_multiple_of": 0}, ValueError, "block_multiple_of"),
        ("lfm2", {"full_attn_idxs": [0]}, ValueError, "0.self_attn.out_proj.weight is missing"),
        ("gemma4", {"enable_moe_block": True}, NotImplementedError, "enable_moe_block"),
        ("gemma4", {"num_kv_shared_layers": 3}, ValueError, "layer 3 shares a cache"),
        ("gemma4", {"per_layer_config": {"1": {"head_dim": 64}}}, NotImplementedError, "differs"),
        ("gemma4", {"per_layer_config": {"x": {}}}, NotImplementedError, "per_layer_config"),
        ("phi3", {"partial_rotary_factor": 0.5}, NotImplementedError, "RoPE on 16 columns"),
        ("phi4", {"partial_rotary_factor": 1}, ValueError, "each of its 32 pairs"),
        ("smollm3", {"no_rope_layers": [1]}, ValueError, "an entry for each layer"),
    ],
)
def test_what_cannot_run_is_named(tmp_path, case, changes, error, cause):
    with pytest.raises(error, match=cause):
        iron.lm.load(write_case(tmp_path, case, **changes))


def test_long_rope_stops_at_its_original_context(tmp_path):
    write_case(tmp_path, "phi4")
    assert iron.lm.DecoderConfig.read(tmp_path / "config.json").max_seq_len == 32
    with pytest.raises(NotImplementedError, match="original context of 32"):
        iron.lm.load(tmp_path, max_seq_len=33)
