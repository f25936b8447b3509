"""SmolLM2-135M, against `transformers` and llama.cpp."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from huggingface_hub import snapshot_download

from harness import Bench, Figure, Peer
from iron.applications.llama import Llama
from suites._llama_cpp import LlamaCpp
from suites._process import in_new_process
from suites._threads import on_threads

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT, STEPS, FORCED = 512, 32, 256

OURS = """
from iron.applications.llama import Llama
model = Llama.load(folder)
model.generate(model.tokenizer.encode(text).ids, count)
"""
THEIRS = """
import torch, transformers
model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16)
ids = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
model.generate(**ids, max_new_tokens=count)
"""


def loading(bench: Bench, folder, config, text):
    first_token = partial(in_new_process, folder=folder, text=text[:100], count=1)
    runs = [[first_token(program)[0] for program in (OURS, THEIRS)] for _ in range(3)]
    ours, theirs = (Figure.of(list(times)) for times in zip(*runs, strict=True))
    bench.record("SmolLM2-135M, start to first token", ours, "transformers", theirs, at_most=0.5)

    interpreter = in_new_process("import numpy")[1]
    row = 2 * config.num_hidden_layers * config.num_key_value_heads * config.head_dim * 2
    # Only the part of the cache that the run fills.
    cache = row * (PROMPT + STEPS) / 1e6
    needed = (Path(folder) / "model.safetensors").stat().st_size / 1e6 + cache + interpreter
    peak = in_new_process(OURS, folder=folder, text=text, count=STEPS)[1]
    peer = "checkpoint + KV cache + interpreter"
    bench.record("SmolLM2-135M, peak memory", peak, peer, needed, unit="MB", at_most=1.3)


def agreement(bench: Bench, folder, model, peer, tokens):
    exact = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    truth, theirs = (
        each(torch.tensor([tokens[:FORCED]])).logits[0].argmax(-1).numpy() for each in (exact, peer)
    )
    ours = [np.float32(model.logits(tokens[: i + 1])).argmax() for i in range(FORCED)]
    ours, theirs = (100 * float(np.mean(truth == top)) for top in (ours, theirs))
    work = f"SmolLM2-135M, top token as in float32, {FORCED} positions"
    bench.record(work, ours, "transformers bf16", theirs, unit="%", at_least=min(1, 95 / theirs))


def speed(bench: Bench, folder, model, peer, tokens):
    def prefill(llama):
        llama.forget()
        return llama.logits(tokens)

    def decode():
        return model.generate(tokens[:1], STEPS)

    drawn = len(decode())
    lengths = {"min_new_tokens": drawn, "max_new_tokens": drawn}
    their_decode = partial(peer.generate, torch.tensor([tokens[:1]]), do_sample=False, **lengths)

    native = LlamaCpp(Path(folder), bench.threads)
    assert np.corrcoef(np.float32(prefill(model)), native.prefill(tokens))[0, 1] > 0.99

    their_prefill = partial(peer, torch.tensor([tokens]), logits_to_keep=1)
    prefills = bench.time(
        partial(prefill, model), their_prefill, partial(native.prefill, tokens), rounds=3
    )
    decodes = bench.time(decode, their_decode, partial(native.decode, tokens[0], drawn), rounds=5)
    for work, count, times, (target, native_target) in (
        (f"SmolLM2-135M prefill, {PROMPT} tokens", PROMPT, prefills, (1.2, 1.5)),
        ("SmolLM2-135M decode", drawn, decodes, (None, 1.2)),
    ):
        ours, theirs, other = (Figure(count / each.median, each.spread) for each in times)
        bench.record(work, ours, "transformers bf16", theirs, unit="tokens/s", at_least=target)
        bench.record(work, ours, "llama.cpp f16", other, unit="tokens/s", at_least=native_target)

    if bench.threads > 1:
        one, two = (partial(prefill, on_threads(n, partial(Llama.load, folder))) for n in (1, 2))
        work = "SmolLM2-135M prefill, on 2 threads"
        bench.compare(work, two, Peer("1 thread", one, at_least=1.7), rounds=3)
        assert np.array_equal(one(), two())


def perplexity(model, tokens):
    logits = np.float64([model.logits(tokens[: i + 1]) for i in range(len(tokens) - 1)])
    chosen = logits[np.arange(len(logits)), tokens[1:]]
    return float(np.exp(np.mean(np.logaddexp.reduce(logits, axis=1) - chosen)))


def quantised(bench: Bench, folder, plain, tokens):
    model, native = Llama.load(folder, quantize="q4"), LlamaCpp(Path(folder), bench.threads, "Q4_1")
    decode = partial(model.generate, tokens[:1], STEPS)
    drawn = len(decode())
    times = bench.time(decode, partial(native.decode, tokens[0], drawn), rounds=5)
    ours, theirs = (Figure(drawn / each.median, each.spread) for each in times)
    work = "SmolLM2-135M decode, 4-bit weights"
    bench.record(work, ours, "llama.cpp Q4_1", theirs, unit="tokens/s", at_least=0.9)
    ours, theirs = (perplexity(each, tokens) for each in (model, plain))
    work = f"SmolLM2-135M, perplexity of {PROMPT} tokens, 4-bit weights"
    bench.record(work, ours, "bf16 weights", theirs, unit="")


def run(bench: Bench):
    folder = snapshot_download(NAME, allow_patterns=["*.json", "model.safetensors"])
    model = Llama.load(folder)
    # English that every copy of the project has.
    licence = " ".join((Path(__file__).parents[2] / "LICENSE").read_text().split())
    tokens = model.tokenizer.encode(licence).ids[:PROMPT]
    loading(bench, folder, model.config, model.tokenizer.decode(tokens))
    transformers.logging.disable_progress_bar()
    peer = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16)
    with torch.inference_mode():
        agreement(bench, folder, model, peer, tokens)
        speed(bench, folder, model, peer, tokens)
    quantised(bench, folder, model, tokens)
