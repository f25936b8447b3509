import json
import runpy
from pathlib import Path

import numpy as np

from lm import families
from lm.tiny_model import write_tensors

EXAMPLE = Path(__file__).parents[3] / "examples" / "python" / "sentence_embeddings.py"


def test_the_encoder_agrees_with_transformers(tmp_path):
    shapes, means = families.stored_bert()
    (tmp_path / "config.json").write_text(json.dumps(families.BERT))
    write_tensors(tmp_path / "model.safetensors", families.random_weights(shapes))
    encoder = runpy.run_path(str(EXAMPLE))["load"](tmp_path)
    actual = [encoder.embed(families.TOKENS[:length]) for length in families.BERT_LENGTHS]
    expected = means / np.linalg.norm(means, axis=1, keepdims=True)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=0.008)
    assert len(encoder.versions) == 1
