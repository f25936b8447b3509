"""The `ironsand generate` command."""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections.abc import Callable

from ironsand._capture import add_capture_flags, capture_settings
from ironsand._finder import FORCE_VARIABLE

_DEVICES = {"phoenix": "npu1", "hawk-point": "npu1", "krackan": "npu2", "strix": "npu2"}


def add_generate(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    summary = "generate text with a language model on the virtual NPU"
    add_generate_arguments(commands.add_parser("generate", help=summary, description=summary))


def add_generate_arguments(parser: argparse.ArgumentParser, family: type | None = None) -> None:
    """`family` is the class of the model. By default, its `model_type` chooses one."""
    add = parser.add_argument
    add("model", metavar="MODEL", help="a folder, or a Hugging Face name")
    add("--prompt", metavar="TEXT", required=True, help="a chat message, if the model can chat")
    add("--raw", action="store_true", help="continue the prompt, without the chat template")
    add("--max-tokens", "--num-tokens", type=int, default=256, metavar="N", help="default: 256")
    add("--temperature", type=float, default=0, metavar="T", help="default: 0, which is greedy")
    add("--top-k", type=int, default=50, metavar="K", help="at most 64; default: 50")
    add("--seed", type=int, default=0, metavar="N", help="for the draws; default: 0")
    add("--max-seq-len", type=int, metavar="N", help="the context; default: the model's own")
    add("--random-weights", type=int, metavar="SEED", help="use these in place of the model's")
    add("--quantize", choices=["q4"], help="convert the weights to 4 bits while loading")
    add("--device", metavar="NAME", help="npu2 (default), npu1, npu2_4col, ...")
    add("--chip", choices=_DEVICES, help="whose speed to predict; it also chooses the device")
    add("--profile", metavar="PATH", help="tunables: a file, or a folder with one for each device")
    add("--check", action="store_true", help="compare every step with its reference")
    add("--sanitize", action="store_true", help="look for races and unset reads in every step")
    add_capture_flags(parser)
    parser.set_defaults(action=_generate, parser=parser, family=family)


def _report(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _progress_bar() -> Callable[[int, int], None]:
    from iron.lm._hub import optional

    bar = optional("tqdm").tqdm(desc="quantising", unit=" weights", unit_scale=True)

    def show(done: int, total: int) -> None:
        bar.total = total
        bar.update(done - bar.n)
        if done == total:
            bar.close()

    return show


def _default_chip() -> str:
    from ironsand._core import current_device

    if current_device().name.startswith("npu2"):
        return "krackan"
    return "phoenix" if os.environ.get("IRONSAND_CHIP") == "phoenix" else "hawk-point"


def _stream(options: argparse.Namespace) -> None:
    from iron import Profile
    from iron.lm._families import class_for
    from ironsand._core import Sampler

    sampler = Sampler(options.temperature, max(min(options.top_k, 2**62), 0), options.seed % 2**64)
    began = time.perf_counter()
    _report(f"loading {options.model}")
    model = (options.family or class_for(options.model)).from_checkpoint(
        options.model,
        random_weights=options.random_weights,
        max_seq_len=options.max_seq_len,
        quantize=options.quantize,
        progress=_progress_bar() if options.quantize else None,
    )
    if (profile := options.profile) is not None:
        model.profile = profile if os.path.isdir(profile) else Profile.load(profile)
    config = model.config
    _report(f"compiling {config.num_hidden_layers} layers for {config.max_seq_len} positions")
    model.load_versions(check=options.check)
    _report(f"ready in {time.perf_counter() - began:.1f} s")

    chats = model.chat_template is not None and not options.raw
    prompt = [{"role": "user", "content": options.prompt}] if chats else options.prompt
    for piece in model.stream(prompt, options.max_tokens, sampler):
        print(piece, end="", flush=True)
    print(flush=True)
    stats = model.stats

    def speed(ttft: float, rate: float) -> str:
        later = f", then {rate:.1f} tokens per second" if stats.tokens > 1 else ""
        return f"the first in {ttft:.2f} s{later}"

    _report(f"tokens: {stats.tokens}, {speed(stats.ttft, stats.tokens_per_s)}, on this host")
    predicted = speed(stats.predicted_ttft, stats.predicted_tokens_per_s)
    _report(f"predicted for {options.chip or _default_chip()}: {predicted}")


def _generate(options: argparse.Namespace) -> int:
    os.environ[FORCE_VARIABLE] = "1"
    os.environ |= capture_settings(options)
    if options.chip is not None:
        os.environ["IRONSAND_CHIP"] = options.chip
        options.device = options.device or _DEVICES[options.chip]
        if not options.device.startswith(_DEVICES[options.chip]):
            options.parser.error(
                f"{options.chip} is {_DEVICES[options.chip]}, not {options.device}"
            )
    if options.device is not None:
        os.environ["IRONSAND_DEVICE"] = options.device
    if options.sanitize:
        os.environ["IRONSAND_SANITIZE"] = "1"
    try:
        _stream(options)
    except (ValueError, TypeError, IndexError, RuntimeError) as error:
        diagnostic = getattr(error, "diagnostic", None)
        if not getattr(error, "announced", False):
            _report(f"ironsand generate: error: {diagnostic.message if diagnostic else error}")
        return 1
    except BrokenPipeError:
        # Or the flush at exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return 0
