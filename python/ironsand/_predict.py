"""The `ironsand predict` command."""

from __future__ import annotations

import argparse
import os
import sys

from ironsand._finder import FORCE_VARIABLE


def add_predict(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "predict a language model's speed on each chip, from its config.json alone"
    parser = commands.add_parser("predict", help=summary, description=summary)
    add = parser.add_argument
    add("model", metavar="MODEL", help="a folder, a config.json, or a Hugging Face name")
    add("--prompt-tokens", type=int, default=16, metavar="N", help="default: 16")
    add("--new-tokens", type=int, default=40, metavar="N", help="default: 40")
    add("--quantize", choices=["q4"], help="with 4-bit weights")
    parser.set_defaults(action=_predict)


def _predict(options: argparse.Namespace) -> int:
    os.environ[FORCE_VARIABLE] = "1"
    from iron.lm import predict

    try:
        speeds = predict(
            options.model, options.prompt_tokens, options.new_tokens, quantize=options.quantize
        )
    except (ValueError, TypeError, RuntimeError) as error:
        cause = getattr(getattr(error, "diagnostic", None), "message", error)
        print(f"ironsand predict: error: {cause}", file=sys.stderr)
        return 1
    print(f"Predicted for {options.prompt_tokens} prompt tokens and {options.new_tokens} new ones:")
    print(f"{'chip':<12}{'first token':>13}{'tokens/s':>10}")
    for chip, speed in speeds.items():
        print(f"{chip:<12}{speed.ttft:>11.3f} s{speed.tokens_per_s:>10.2f}")
    return 0
