"""llama.cpp, on a Llama checkpoint with float16 or Q4_1 matrices."""

import tempfile
from pathlib import Path

import gguf
import llama_cpp
import numpy as np

from iron.lm import Checkpoint, DecoderConfig


def write_gguf(folder, path, kind):
    """It has no vocabulary, so it takes only ids."""
    config = DecoderConfig.read(folder / "config.json")
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_seq_len)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.eps)
    writer.add_rope_freq_base(config.rope_theta)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("no_vocab")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, array in Checkpoint(folder).tensors.items():
        stored = array.astype(np.float32).astype(np.float16 if array.ndim > 1 else np.float32)
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates neighbours, and the checkpoint the two halves of a head.
            halves = stored.reshape(-1, 2, config.head_dim // 2, config.hidden_size)
            stored = halves.swapaxes(1, 2).reshape(stored.shape)
        own_name = names.get_name(name, try_suffixes=[".weight"])
        if array.ndim > 1 and kind != "F16":
            code = gguf.GGMLQuantizationType[kind]
            writer.add_tensor(own_name, gguf.quantize(np.float32(stored), code), raw_dtype=code)
        else:
            writer.add_tensor(own_name, stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


class LlamaCpp:
    """Through its C interface, with its own defaults."""

    def __init__(self, folder, threads, kind="F16"):
        self._silence = llama_cpp.llama_log_callback(lambda *_: None)
        llama_cpp.llama_log_set(self._silence, None)
        llama_cpp.llama_backend_init()
        with tempfile.TemporaryDirectory() as scratch:
            path = write_gguf(folder, Path(scratch) / "model.gguf", kind)
            defaults = llama_cpp.llama_model_default_params()
            model = llama_cpp.llama_model_load_from_file(bytes(path), defaults)
        settings = llama_cpp.llama_context_default_params()
        settings.n_threads = settings.n_threads_batch = threads
        self._context = llama_cpp.llama_init_from_model(model, settings)
        self._words = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))

    def _logits_after(self, tokens):
        ids = (llama_cpp.llama_token * len(tokens))(*tokens)
        status = llama_cpp.llama_decode(self._context, llama_cpp.llama_batch_get_one(ids, len(ids)))
        assert status == 0
        logits = llama_cpp.llama_get_logits_ith(self._context, -1)
        return np.ctypeslib.as_array(logits, (self._words,))

    def prefill(self, tokens):
        llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(self._context), False)
        return self._logits_after(tokens)

    def decode(self, first, count):
        logits = self.prefill([first])
        for _ in range(count - 1):
            logits = self._logits_after([int(logits.argmax())])
