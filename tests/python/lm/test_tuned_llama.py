import numpy as np

from iron.applications.llama import Llama
from iron.lm.tune import main
from iron.tune import Timed, tune
from lm.tiny_model import write_model


def test_one_profile_serves_both_versions_and_changes_no_token(tmp_path):
    model = Llama.from_checkpoint(write_model(tmp_path))

    def record(profile):
        model.profile = profile
        values = {"token": 0, "position": 3, "rows": 4}
        return [Timed(model.record(**shapes), values) for shapes in model.shapes()]

    plain = np.array(Llama.load(tmp_path).logits([1, 2, 3, 4]))
    tuning = tune(record, exhaustive_up_to=0, fusions=(), packings=False)
    assert tuning.after < tuning.before
    tuning.save(tmp_path / "npu2.json")
    model.profile = tmp_path
    assert np.argmax(model.load_versions(check=True).logits([1, 2, 3, 4])) == np.argmax(plain)


def test_the_command_packs_a_model_and_keeps_its_bits(tmp_path, capsys):
    folder = write_model(tmp_path)
    assert main([str(folder), "--packings-only", "--position=3", "-o", str(folder)]) == 0
    assert "keep their bits" in capsys.readouterr().out
    plain, tuned = Llama.load(folder), Llama.from_checkpoint(folder)
    tuned.profile = folder
    assert tuned.load_versions().generate([1, 2], 4) == plain.generate([1, 2], 4)
    assert tuned.stats.predicted_tokens_per_s > plain.stats.predicted_tokens_per_s / 0.6
