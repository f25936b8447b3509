import json
import subprocess
import sys

import pytest

import iron.lm
from aie.iron.device import from_name
from ironsand._cli import main
from lm import families
from lm.test_families import write_case


def test_a_config_alone_predicts_what_a_generation_does(tmp_path, monkeypatch):
    speeds = iron.lm.predict(write_case(tmp_path, "phi4", eos_token_id=None) / "config.json", 5, 4)
    assert list(speeds) == ["phoenix", "hawk-point", "krackan"]
    assert sorted(speeds.values()) == list(reversed(speeds.values()))

    monkeypatch.setenv("IRONSAND_CHIP", "phoenix")
    model = iron.lm.CausalLM.from_checkpoint(tmp_path)
    model.load_versions(dev=from_name("npu1", n_cols=None)).generate([3, 4, 5, 6, 7], 4)
    predicted = model.stats.predicted_ttft, model.stats.predicted_tokens_per_s
    assert predicted == pytest.approx(speeds["phoenix"], rel=0.01)


def test_the_command_prints_a_row_for_each_chip(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("os.environ", {})
    (tmp_path / "config.json").write_text(json.dumps(families.CONFIGS["gemma3"]))
    assert main(["predict", str(tmp_path), "--prompt-tokens", "3", "--new-tokens", "2"]) == 0
    rows = capsys.readouterr().out.splitlines()[2:]
    assert [row.split()[0] for row in rows] == ["phoenix", "hawk-point", "krackan"]
    assert main(["predict", str(tmp_path), "--new-tokens", "1"]) == 1
    assert "at least 2 new tokens" in capsys.readouterr().err


def test_generate_takes_a_chip_a_profile_and_a_report(tmp_path):
    import tokenizers

    words = tokenizers.models.WordLevel({"a": 3, "b": 4}, unk_token="a")
    tokenizers.Tokenizer(words).save(str(write_case(tmp_path, "gemma3") / "tokenizer.json"))
    iron.Profile().save(tmp_path / "npu1.json")
    flags = ["--chip", "phoenix", "--profile", tmp_path, "--report", tmp_path / "page.html"]
    program = "import sys; from ironsand._cli import main; sys.exit(main())"
    command = [sys.executable, "-c", program, "generate", tmp_path, "--prompt", "b", *flags]
    done = subprocess.run(
        [*command, "--max-tokens", "2", "--quantize", "q4"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert (
        "quantising: 100%" in done.stderr and "predicted for phoenix: the first in" in done.stderr
    )
    assert "Q4GEMV" in (tmp_path / "page.html").read_text()
