"""A model's folder is read as `transformers` reads it."""

import dataclasses
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import ml_dtypes
import numpy as np
import pytest
import tokenizers

import iron
from iron.lm import CausalLM, Checkpoint, DecoderConfig
from iron.lm._text import Text
from lm import tiny_model

LLAMA3 = {"rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4}
EMBEDDING, HEAD = "model.embed_tokens.weight", "lm_head.weight"


def write(folder, **files):
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def config_in(folder, generation=None, **changes):
    write(folder, config=tiny_model.CONFIG | changes)
    if generation is not None:
        write(folder, generation_config=generation)
    return DecoderConfig.read(folder / "config.json")


@pytest.mark.parametrize(
    ("changes", "generation", "eos"),
    [
        ({}, None, (2,)),
        ({"eos_token_id": None}, None, ()),
        ({"eos_token_id": [4, 5]}, None, (4, 5)),
        ({"eos_token_id": 5}, {"eos_token_id": 7}, (7,)),
        ({"eos_token_id": 5}, {"do_sample": True}, ()),
    ],
)
def test_end_tokens(tmp_path, changes, generation, eos):
    assert config_in(tmp_path, generation, **changes).eos == eos


def test_rope_settings(tmp_path):
    def original(**changes):
        return config_in(tmp_path, **changes).rope_scaling.original_max_position_embeddings

    assert original(rope_parameters={"rope_type": "default"}) == 64
    assert original(rope_scaling=None, rope_parameters=LLAMA3) == 100
    assert original(rope_scaling={}, rope_parameters=LLAMA3) == 100
    assert original(original_max_position_embeddings=50) == 50


def test_what_pythons_json_writes_is_read(tmp_path):
    odd = {"limits": [-np.inf, np.inf, np.nan], "note": 'a " NaN'}
    assert config_in(tmp_path, **odd, hidden_size=64.0) == config_in(tmp_path)
    for value in odd["limits"]:
        with pytest.raises(ValueError, match=f"eps must be a number, not {json.dumps(value)}"):
            config_in(tmp_path, rms_norm_eps=value)


@pytest.mark.parametrize("dtype", ["uint16", "uint32", "uint64", "float8_e4m3fn", "float8_e5m2"])
def test_every_value_of_other_dtypes(tmp_path, dtype):
    values = np.arange(256, dtype=np.uint8).view(getattr(ml_dtypes, dtype, dtype))
    read = Checkpoint(tiny_model.write_tensors(tmp_path / "a", {"t": values})).tensors["t"]
    np.testing.assert_array_equal(read.astype(np.float64), values.astype(np.float64))


def test_a_single_file_wins_over_an_index(tmp_path):
    tiny_model.write_tensors(tmp_path / "shard", {"t": np.array([1])})
    write(tmp_path, **{"model.safetensors.index": {"weight_map": {"t": "shard"}}})
    tiny_model.write_tensors(tmp_path / "model.safetensors", {"t": np.array([2])})
    assert Checkpoint(tmp_path).tensors == {"t": 2}


def test_tied_tables_extra_weights_and_replaced_ones(tmp_path, capsys):
    untied = config_in(tmp_path, max_position_embeddings=4)
    tied = dataclasses.replace(untied, tie_word_embeddings=True)
    weights = tiny_model.weights()

    def logits(weights):
        return CausalLM(tied, weights).load_versions().logits([1]).tolist()

    model = CausalLM(untied, weights).load_versions()
    assert logits(weights) == model.logits([1]).tolist()
    model.weights[EMBEDDING] = iron.param(weights[HEAD])
    expected = model.logits([1]).tolist()
    early = CausalLM(untied, weights)
    early.weights[EMBEDDING] = np.float32(weights[HEAD])
    assert early.load_versions().logits([1]).tolist() == expected
    early.weights[EMBEDDING][:] = 0
    assert not early.logits([1]).any()
    del weights[EMBEDDING]
    assert logits(weights) == expected
    assert capsys.readouterr().err == ""

    weights[EMBEDDING] = weights.pop(HEAD)
    headless = {name.removeprefix("model."): array for name, array in weights.items()}
    assert logits(headless | {"steps": np.uint16([7]), "empty": np.zeros(0)}) == expected
    assert 'steps" is extra' in capsys.readouterr().err


def text_in(folder, change=lambda _: None, **files):
    vocabulary = {"?": 0, "a": 1, "<s>": 2}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, unk_token="?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    change(tokenizer)
    (folder / "tokenizer.json").write_text(tokenizer.to_str(), "utf-8-sig")
    return Text(write(folder, **files))


def test_a_prompt_is_neither_cut_nor_padded(tmp_path):
    for change in (lambda t: t.enable_truncation(8), lambda t: t.enable_padding(length=32)):
        assert text_in(tmp_path, change).encode("a " * 20) == [1] * 20


def test_special_tokens_come_from_either_file_and_are_never_split(tmp_path):
    settings = {"chat_template": "{{ bos_token }}a", "add_bos_token": True}
    marks = {"bos_token": {"content": "<s>"}}
    text = text_in(tmp_path, tokenizer_config=settings, special_tokens_map=marks)
    assert text.encode([{"role": "user"}]) == [2, 1]
    text = text_in(tmp_path, tokenizer_config=settings | {"added_tokens_decoder": {}})
    assert text.encode([{"role": "user"}]) == [1]


@pytest.mark.parametrize(
    ("template", "rendered"),
    [
        ("{{ tools is none }} {{ documents is none }}", "True True"),
        ("{% generation %}x{% endgeneration %}", "x"),
        ("{{ messages[0] | tojson }}", '{"role": "user", "content": "a<é"}'),
        ("{{ 'é' | tojson(ensure_ascii=True) }}", '"\\u00e9"'),
        ([{"name": "tool_use", "template": "t"}, {"name": "default", "template": "d"}], "d"),
    ],
)
def test_templates(tmp_path, template, rendered):
    text = text_in(tmp_path, tokenizer_config={"chat_template": template})
    assert text._render([{"role": "user", "content": "a<é"}]) == rendered


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ([], "tokenizer_config.json: it is not a JSON object"),
        ({"chat_template": [{"name": "default"}]}, "chat_template must be"),
        ({"chat_template": 3}, "chat_template must be"),
        ({"chat_template": "x", "bos_token": {"id": 1}}, "bos_token must be"),
        ({"chat_template": "x", "added_tokens_decoder": [1]}, "added_tokens_decoder must be"),
        ({"chat_template": "{{ 1 + 'a' }}"}, "chat template of .* fails"),
        ({"chat_template": "{{ raise_exception('no system') }}"}, "refuses .*: no system"),
    ],
)
def test_bad_text_settings_are_named(tmp_path, settings, cause):
    with pytest.raises(ValueError, match=cause):
        text_in(tmp_path, tokenizer_config=settings).encode([{"role": "user"}])


class RefusingHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(401)
        self.send_header("X-Error-Code", "GatedRepo" if "gated" in self.path else "RepoNotFound")
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a/gated", "gated repo; ask for access.*HF_TOKEN"), ("a/none", "not found.*check its name")],
)
def test_a_refusal_of_the_hub_is_named_with_its_cure(tmp_path, monkeypatch, name, cause):
    import huggingface_hub

    download = huggingface_hub.snapshot_download
    with HTTPServer(("127.0.0.1", 0), RefusingHub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        local = {"endpoint": f"http://127.0.0.1:{server.server_port}", "cache_dir": tmp_path}
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(
            huggingface_hub,
            "snapshot_download",
            lambda name, **options: download(name, **options, **local, token=False),
        )
        try:
            with pytest.raises(ValueError, match=cause):
                iron.lm.load(name)
        finally:
            server.shutdown()
