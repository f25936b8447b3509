import numpy as np

from iron.applications.llama import Llama
from iron.tune import Timed, tune
from lm.tiny_model import write_model


def test_one_profile_serves_both_versions_and_changes_no_token(tmp_path):
    model = Llama.from_checkpoint(write_model(tmp_path))

    def record(profile):
        model.profile = profile
        values = {"token": 0, "position": 3, "rows": 4}
        return [Timed(model.record(**shapes), values) for shapes in model.shapes()]

    plain = np.array(Llama.load(tmp_path).logits([1, 2, 3, 4]))
    tuning = tune(record, exhaustive_up_to=0)
    assert tuning.after < tuning.before
    tuning.save(tmp_path / "npu2.json")
    model.profile = tmp_path
    assert np.argmax(model.load_versions(check=True).logits([1, 2, 3, 4])) == np.argmax(plain)
