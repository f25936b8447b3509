"""Families that are written in Python, against the logits that `transformers` gave."""

import dataclasses

import numpy as np
import pytest
from ml_dtypes import bfloat16

import iron
import iron.functional as F
from iron import Scratchpad, lm
from iron.applications.qwen3 import Qwen3
from iron.lm import testing
from lm import families
from lm.test_families import write_case


@dataclasses.dataclass(frozen=True, kw_only=True)
class ChunkedConfig(lm.DecoderConfig):
    prefill_chunk: int = lm.not_json(8)
    rope_theta: float = 1e6


class Gemma(lm.CausalLM):
    config = ChunkedConfig

    class layer_class(lm.SandwichLayer):
        def __init__(self, c, i):
            c = dataclasses.replace(c, hidden_act="gelu_pytorch_tanh")
            cache = lm.KVCache(c, c.window if i == 1 else None)
            super().__init__(c, i, lm.Attention(c, i, "qk"), cache=cache)
            self.self_attn.scaling = 1 / 16

    def load_state_dict(self, tree, *, path=""):
        super().load_state_dict(tree, path=path)
        lm.RMSNorm.plus_one(self)
        for layer, base in zip(self.model.layers, (30, 3000), strict=True):
            layer.rope = lm.Rope(dataclasses.replace(self.config, rope_theta=base))

    def lookup(self, ids):
        return super().lookup(ids) * 8


class Hybrid(lm.CausalLM):
    config = ChunkedConfig
    renames = {  # noqa: RUF012
        "embedding_norm": "norm",
        "operator_norm": "input_layernorm",
        "ffn_norm": "post_attention_layernorm",
        "feed_forward": "mlp",
        "w1": "gate_proj",
        "w3": "up_proj",
        "w2": "down_proj",
        "self_attn.out_proj": "self_attn.o_proj",
        "q_layernorm": "q_norm",
        "k_layernorm": "k_norm",
        "conv.conv": "taps",
        "conv.in_proj": "widen",
        "conv.out_proj": "merge",
    }

    class layer_class(lm.DecoderLayer):
        def __init__(self, c, i):
            c = dataclasses.replace(c, intermediate_size=64, eps=1e-5)
            super().__init__(c, i, lm.Attention(c, i, "qk"))
            if i == 0:
                self.self_attn, self.taps = None, lm.CausalConv1d(c, 64, 3)
                self.widen, self.merge = lm.Linear(64, 192, False), lm.Linear(64, 64, False)

        def mix(self, h, call):
            if self.self_attn:
                return super().mix(h, call)
            first, second, x = self.widen.split(h, 64, 64, 64)
            return self.merge(second * self.taps(first * x, call))


class Plain(lm.CausalLM):
    config = ChunkedConfig


@pytest.mark.parametrize(("cls", "case"), [(Gemma, "gemma3_by_layer_type"), (Hybrid, "lfm2")])
def test_a_family_of_blocks_agrees_with_transformers(tmp_path, capsys, cls, case):
    model = cls.load(write_case(tmp_path, case))
    _, expected, error_in_bf16 = families.stored(case)
    model.logits([*families.TOKENS[:11], 0, 0])
    actual = np.float32([model.logits(families.TOKENS[:length]) for length in families.LENGTHS])
    np.testing.assert_allclose(actual, expected, rtol=0, atol=3 * error_in_bf16)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("quantize", [None, "q4"])
def test_the_default_blocks_give_the_bits_of_the_built_in_llama(tmp_path, quantize):
    rope = {"rope_type": "llama3", "rope_theta": 90, "factor": 4, "low_freq_factor": 1}
    rope |= {"high_freq_factor": 4, "original_max_position_embeddings": 32}
    write_case(tmp_path, "llama", rope_scaling=None, rope_parameters=rope, eos_token_id=[5, 6])
    ours, built_in = (each.load(tmp_path, quantize=quantize) for each in (Plain, lm))
    assert ours.eos == built_in.eos == (5, 6)
    for length in (5, 6):
        tokens = families.TOKENS[:length]
        np.testing.assert_array_equal(ours.logits(tokens), built_in.logits(tokens))


def test_a_built_in_family_takes_hooks_but_not_blocks(tmp_path):
    class Doubled(Qwen3):
        def head(self, x):
            return super().head(x) * 2

    class Rebuilt(Qwen3):
        layer_class = lm.SandwichLayer

    write_case(tmp_path, "qwen3")
    doubled, plain = (cls.load(tmp_path).logits([1]) for cls in (Doubled, Qwen3))
    np.testing.assert_array_equal(doubled, 2 * plain)
    with pytest.raises(TypeError, match="Rebuilt cannot set layer_class"):
        Rebuilt.load(tmp_path)


def test_an_inner_graph_loads_its_own_weights():
    class Inner(iron.Graph):
        def __init__(self):
            self.weight = iron.param(2)

        def load_state_dict(self, tree, *, path=""):
            super().load_state_dict(tree, path=path)
            self.twice = iron.param(self.weight * 2)

    outer = iron.Graph()
    outer.parts, outer.own = [Inner()], iron.param(1)
    outer.tied = outer.parts[0].weight
    outer.load_state_dict({"parts": [{"weight": np.float32([1, 2])}], "own": np.float32([3])})
    assert (outer.parts[0].twice.tolist(), outer.own.tolist()) == ([2, 4], [3])
    assert outer.tied is outer.parts[0].weight


def test_a_convolution_goes_on_from_call_to_call():
    class Convolve(iron.Graph):
        def __init__(self, taps):
            self.taps, self.rows = iron.param(taps, dtype=bfloat16), iron.state((3, 32))

        def body(self, x, *, rows: Scratchpad[np.int32]):
            return F.causal_conv1d(x[:rows], self.taps, F.ConvState(self.rows, self.rows))

    # Small integers, so that no sum is rounded.
    taps, x = np.split(np.random.default_rng(0).integers(-4, 5, (4 + 11, 32)), [4])
    graph, results = Convolve(taps), []
    for part in np.split(x, [1, 3, 8]):
        padded = np.resize(part, (5, 32)).astype(bfloat16)
        results.append(np.float32(graph(padded, rows=len(part))).reshape(5, 32)[: len(part)])
    expected = [np.convolve(x[:, i], taps[::-1, i])[:11] for i in range(32)]
    np.testing.assert_array_equal(np.concatenate(results).T, expected)
    with pytest.raises(ValueError, match=r"2 taps carry rows of \(1, 32\)"):
        Convolve(taps[:2])(padded, rows=1)


@pytest.mark.parametrize(
    ("changes", "error", "cause"),
    [
        ({}, NotImplementedError, "RoPE scaling 'linear'"),
        ({"rope_scaling": None, "vocab_size": None}, ValueError, "config.json: it has no vocab_"),
        ({"rope_scaling": None, "hidden_size": "64"}, TypeError, "hidden_size must be"),
        ({"rope_scaling": None, "num_attention_heads": 0}, ValueError, "num_attention_heads"),
        ({"rope_scaling": None, "hidden_act": "relu2"}, NotImplementedError, "relu2"),
        ({"rope_scaling": None, "mlp_bias": False}, ValueError, "mlp.up_proj.bias is extra"),
    ],
)
def test_a_bad_config_is_named(tmp_path, changes, error, cause):
    with pytest.raises(error, match=cause):
        Plain.load(write_case(tmp_path, "llama", **changes))


def test_checkpoints_of_another_chunk_are_refused(tmp_path):
    model = Hybrid.from_checkpoint(write_case(tmp_path, "lfm2"))
    model.layers[0].taps.state = lm.Checkpoints.of((2, 64), 64, 4)
    with pytest.raises(ValueError, match="chunks of 4, and its prefill_chunk is 8"):
        model.load_versions().logits([1])


def test_main_is_the_generate_command(tmp_path, capsys, monkeypatch):
    import tokenizers

    model = Hybrid.load(write_case(tmp_path, "lfm2"))
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({f"w{i}": i for i in range(96)}))
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    monkeypatch.setattr("os.environ", {})  # The command sets variables for its own process.
    with pytest.raises(SystemExit, match="0"):
        lm.main(Hybrid, [str(tmp_path), "--prompt", "w7", "--num-tokens", "2"])
    assert capsys.readouterr().out.split() == [f"w{id}" for id in model.generate([7], 2)]


def test_the_helpers_for_tests(tmp_path, monkeypatch):
    monkeypatch.setenv("IRON_EXAMPLE_WEIGHTS_DIR", str(tmp_path))
    monkeypatch.setenv("CI", "1")
    testing.require(testing.weights_dir("."))
    for staged, outcome in ((True, pytest.fail), (False, pytest.skip)):
        with pytest.raises(outcome.Exception, match="absent"):
            testing.require(testing.weights_dir("absent"), staged=staged)
    testing.assert_close([10, 9.9, 0], [9.9, 10, 0.4])
    for got, cause in (([10, 9, 1], "differ by 1"), ([np.nan] * 3, "nan"), ([9.5, 9.6, 0], "top")):
        with pytest.raises(AssertionError, match=cause):
            testing.assert_close(got, [10, 9.25, 0])
