"""Convert a SmolLM2 model to an 8-bit GGUF file without PyTorch: `to_gguf.py REPOSITORY FILE`.

conda-forge's llama.cpp ships no converter. This runs in an environment of its own, which llama.py makes.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  (lets numpy read bfloat16)
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

Q8 = gguf.GGMLQuantizationType.Q8_0


def add_shape(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer, config, tokenizer):
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def interleave_rotary_halves(weights, heads):
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_tensors(writer, config, path):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(path, "np") as tensors:
        for key in tensors.keys():  # noqa: SIM118  (not a dict)
            name, weights = names.get_name(key, (".weight",)), tensors.get_tensor(key).astype(np.float32)
            if "q_proj" in key:
                weights = interleave_rotary_halves(weights, config["num_attention_heads"])
            elif "k_proj" in key:
                weights = interleave_rotary_halves(weights, config["num_key_value_heads"])
            if weights.ndim == 2:
                writer.add_tensor(name, gguf.quantize(weights, Q8), raw_dtype=Q8)
            else:
                writer.add_tensor(name, weights)


def convert(repository, target):
    config, tokenizer = (
        json.loads(Path(hf_hub_download(repository, name)).read_bytes()) for name in ("config.json", "tokenizer.json")
    )
    writer = gguf.GGUFWriter(target, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, config, tokenizer)
    add_tensors(writer, config, hf_hub_download(repository, "model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(*sys.argv[1:])
