"""Tuning a language model: `python -m iron.lm.tune MODEL -o profiles/`."""

from __future__ import annotations

import copy
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ironsand import _core, _tune

from .._arguments import integer, require
from .._devices import selected
from .._profile import Profile, file_in
from ..tune import Timed, Tuning, cli
from ..tune import tune as tune_calls
from ..tune._search import own_profile
from ._families import load
from ._model import CausalLM


def _under(model: CausalLM, profile: Profile) -> CausalLM:
    """A twin that shares the weights, and compiles for itself."""
    twin = copy.copy(model)
    twin.profile = profile
    return twin


def _logits(model: CausalLM, profile: Profile, prompt_tokens: int) -> list[bytes]:
    """After a short prompt, and after each of two more tokens."""
    twin = _under(model, profile).load_versions()
    count = min(max(prompt_tokens, 4) + 2, model.config.max_seq_len)
    tokens = np.random.default_rng(0).integers(model.config.vocab_size, size=count).tolist()
    return [np.array(twin.logits(tokens[:end])).tobytes() for end in range(count - 2, count + 1)]


def tune_model(
    model: CausalLM, *, position: int = 64, prompt_tokens: int = 0, **options: Any
) -> Tuning:
    """Tunes the decode step at `position` and, if `prompt_tokens` is not 0, a prompt that long.

    `options` are those of `iron.tune.tune`. No setting may change a bit. At the end the model runs
    with the tuned profile, and a `RuntimeError` says if its logits differ. `model` is unchanged.
    """
    require("model", model, CausalLM, "a model, such as iron.lm.load returns")
    decode, prompt = model.shapes()
    position = min(integer("position", position, 0), model.config.max_seq_len - 1)
    rows = min(integer("prompt_tokens", prompt_tokens, 0), prompt["ids"][0][0])

    def record(profile: Profile) -> list[Timed]:
        twin = _under(model, profile)
        calls = [Timed(twin.record(**decode), {"token": 0, "position": position})]
        if rows:
            values = {"token": 0, "position": rows - 1, "start": 0, "rows": rows}
            calls.append(Timed(twin.record(**prompt), values))
        return calls

    with selected(options.pop("dev", None)):
        start = options.pop("start", None)
        if start is None:
            start = own_profile(model) or Profile()
        tuning = tune_calls(record, start=start, **{**options, "same_bits": True})
        if _logits(model, tuning.profile, rows) != _logits(model, start, rows):
            raise RuntimeError(f"the tuned profile changes the logits of {model.name}")
    return tuning


def main(argv: Sequence[str] | None = None) -> int:
    """Writes `<device>.json` and `<device>.report.txt`, and prints the predicted gain."""
    parser = cli.parser("Tune a language model for its predicted time per token")
    add = parser.add_argument
    add("model", help="a folder or a Hugging Face name; with --checkpoint, the name of its family")
    add("--checkpoint", metavar="FOLDER", help="the model, as IRON's command takes it")
    add(
        "-o", "--output", "--profiles", default=".", metavar="FOLDER", help="where the profile goes"
    )
    add("--device", help="npu1 or npu2")
    add("--position", type=int, default=64, help="the position of the token that is timed")
    add("--prompt-tokens", type=int, default=0, metavar="N", help="also tune a prompt this long")
    add("--max-seq-len", type=int, metavar="N", help="the context that the model will be run with")
    add("--quantize", choices=["q4"], help="tune it with 4-bit weights")
    args = parser.parse_args(argv)

    def run() -> None:
        cli.check_flags(args)
        with selected(args.device and _core.Device(args.device)):
            path = Path(file_in(args.output))
            start = _tune.prepare_output(path)
            source = args.checkpoint or args.model
            tuning = tune_model(
                load(source, max_seq_len=args.max_seq_len, quantize=args.quantize),
                position=args.position,
                prompt_tokens=args.prompt_tokens,
                start=start,
                progress=True,
                **_tune.search_options(args),
            )
        tuning.save(path)
        report = tuning.report()
        path.with_suffix(".report.txt").write_text(report, encoding="utf-8")
        print(report.partition("\n")[0])
        print(f"the logits keep their bits; wrote {path} and its report")

    return _tune.run_command(parser.prog, run)


if __name__ == "__main__":
    sys.exit(main())
