"""A Llama checkpoint as llama.cpp's file, with float16 matrices."""

import numpy as np

from iron.lm import Checkpoint, DecoderConfig


def write_gguf(folder, path):
    """For timing only: it has no vocabulary, and the rotated columns keep their order."""
    import gguf

    config = DecoderConfig.read(folder / "config.json")
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_seq_len)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.eps)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("no_vocab")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, array in Checkpoint(folder).tensors.items():
        stored = array.astype(np.float32).astype(np.float16 if array.ndim > 1 else np.float32)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
