import dataclasses
import json
import subprocess
import sys

import numpy as np
import pytest

from aie.iron.device import from_name
from iron.applications.llama import Llama, LlamaConfig
from iron.lm import Sampler
from lm import tiny_model

TOKENS = np.random.default_rng(1).integers(96, size=100).tolist()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_model.write_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="module")
def config(folder):
    return dataclasses.replace(LlamaConfig.read(folder / "config.json"), prefill_chunk=32)


@pytest.fixture(scope="module")
def model(config):
    return Llama(config, tiny_model.weights()).load_versions()


def test_chunks_and_decode_steps_match_numpy(model):
    expected = tiny_model.numpy_logits(TOKENS)
    # One token, a part of a chunk, a step, two chunks, a step, a step back, the end of the cache.
    for count in (1, 7, 8, 70, 71, 64, 65, 90, 99, 100):
        actual = np.float64(model.logits(TOKENS[:count]))
        np.testing.assert_allclose(actual, expected[count - 1], atol=0.08, err_msg=str(count))


@pytest.mark.parametrize("device", ["npu1", "npu2"])
def test_every_step_passes_its_check_under_the_sanitizer(config, model, monkeypatch, device):
    monkeypatch.setenv("IRONSAND_SANITIZE", "1")
    monkeypatch.setenv("IRONSAND_STRICT", "1")
    checked = Llama(config, tiny_model.weights())
    checked.load_versions(check=True, dev=from_name(device, n_cols=None))
    model.forget()
    assert checked.generate(TOKENS[:35], 2) == model.generate(TOKENS[:35], 2)


def test_the_device_draws_what_the_host_sampler_draws(model):
    drawn = model.generate(TOKENS[:1], 12, Sampler(1.5, top_k=20, seed=5))
    assert (model.stats.tokens, model.stats.tokens_per_s > 0) == (12, True)
    assert drawn != model.generate(TOKENS[:1], 12)
    on_host = Sampler(1.5, top_k=20, seed=5)
    assert drawn == [on_host(model.logits(TOKENS[:1] + drawn[:count])) for count in range(12)]


def test_it_is_a_graph_that_carries_its_token(config, model):
    graph = Llama(config, tiny_model.weights())
    with pytest.raises(RuntimeError, match="load_versions"):
        graph(token=0, position=0)
    decode = graph.compile(**graph.shapes()[0])
    prompt = graph.compile(feeds=decode, **graph.shapes()[1])
    ids, values = np.int32(TOKENS[:32]), {"token": 0, "position": 4, "start": 0, "rows": 5}
    _, carry = prompt(ids, **values)
    assert dict(graph.reference(ids, **values)[1]) == dict(carry)
    drawn = [carry["token"], decode(**carry)[1]["token"]]
    model.forget()
    assert drawn == model.generate(TOKENS[:5], 2)
    assert decode.read(graph.states["tokens"])[4:6].tolist() == drawn


def test_float32_weights_are_converted(config, model):
    wide = {name: np.float32(array) for name, array in tiny_model.weights().items()}
    model.forget()
    expected = model.logits(TOKENS[:3])
    np.testing.assert_array_equal(Llama(config, wide).load_versions().logits(TOKENS[:3]), expected)


def test_bad_requests_are_named(model):
    for error, cause, arguments in [
        (ValueError, "100 tokens, and the context holds 100", (TOKENS, 1)),
        (ValueError, "empty", ([], 1)),
        (IndexError, "token 1 is 96, outside a vocabulary of 96", ([0, 96], 1)),
        (ValueError, "max_tokens", ([0], -1)),
        (ValueError, "top_k of at most 64", ([0], 1, Sampler(top_k=None))),
        (RuntimeError, "no tokenizer", ("hello", 1)),
    ]:
        with pytest.raises(error, match=cause):
            model.stream(*arguments)
    for settings in ({"temperature": -1}, {"temperature": np.nan}, {"top_k": 0}):
        with pytest.raises(ValueError, match=next(iter(settings))):
            Sampler(**settings)


@pytest.mark.parametrize(
    ("changes", "error", "cause"),
    [
        ({"model_type": "gpt2"}, NotImplementedError, 'architecture "gpt2"'),
        ({"model_type": "granite"}, NotImplementedError, "iron.lm.load chooses"),
        ({"attention_bias": True}, ValueError, "q_proj.bias is missing"),
        ({"quantization_config": {}}, NotImplementedError, "quantization_config"),
        ({"rope_scaling": {"type": "yarn"}}, NotImplementedError, "yarn"),
        ({"hidden_act": "relu2"}, NotImplementedError, "relu2"),
        ({"hidden_size": "64"}, ValueError, "config.json: hidden_size must be an integer"),
        ({"num_attention_heads": 0}, ValueError, "config.json: num_attention_heads"),
        ({"num_hidden_layers": 10**9}, ValueError, "num_hidden_layers"),
        ({"num_hidden_layers": 3}, ValueError, "layers.2.input_layernorm.weight is missing"),
    ],
)
def test_bad_configs_are_named(tmp_path, changes, error, cause):
    with pytest.raises(error, match=cause):
        Llama.load(tiny_model.write_model(tmp_path, **changes))


@pytest.fixture(scope="module")
def chat_folder(tmp_path_factory):
    import tokenizers

    folder = tiny_model.write_model(tmp_path_factory.mktemp("chat"))
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({f"w{i}": i for i in range(96)}))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    template = (
        "{{ bos_token }} {{ messages[0].content }}{% if add_generation_prompt %} w2{% endif %}"
    )
    settings = {"bos_token": {"content": "w1"}, "chat_template": template}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return folder


def generate_command(*arguments):
    command = [sys.executable, "-m", "ironsand", "generate", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_text_chat_and_the_command(chat_folder):
    model = Llama.load(chat_folder)
    expected = [f" w{token}" for token in model.generate([1, 7, 8, 2], 4)]
    model.forget()
    assert list(model.stream("w1 w7 w8 w2", 4)) == expected
    model.forget()
    assert model.generate([{"role": "user", "content": "w7 w8"}], 4) == "".join(expected)
    result = generate_command(chat_folder, "--prompt", "w7 w8", "--max-tokens", 4)
    assert result.stdout == "".join(expected) + "\n", result.stderr
    assert "loading" in result.stderr and "tokens per second" in result.stderr


def test_the_command_reports_an_error_in_one_line(chat_folder):
    for arguments, cause in [
        ((chat_folder / "none", "--prompt", "w1"), "neither a folder nor a name"),
        ((chat_folder, "--prompt", "w1 " * 9, "--max-seq-len", 8), "the context holds 8"),
    ]:
        result = generate_command(*arguments)
        assert result.returncode == 1
        assert cause in result.stderr.splitlines()[-1] and "Traceback" not in result.stderr
