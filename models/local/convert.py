"""Turn SmolLM2's Hugging Face files into the one quantised file that llama.cpp loads."""

import json
from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[np.float32]


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    layers, width = config["num_hidden_layers"], config["hidden_size"]
    heads, key_heads = config["num_attention_heads"], config["num_key_value_heads"]

    writer = gguf.GGUFWriter(target, "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(key_heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(width // heads)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    # Constrained output may end only with the end-of-turn token, which llama.cpp guesses wrongly.
    writer.add_eot_token_id(config["eos_token_id"])
    _add_tokenizer(writer, source / "tokenizer.json")

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    quantised = gguf.GGMLQuantizationType.Q8_0
    for name, tensor in _read_tensors(source / "model.safetensors"):
        if "q_proj" in name or "k_proj" in name:
            tensor = _pair_rotary_rows(tensor, heads if "q_proj" in name else key_heads)
        new_name = f"{names[name.removesuffix('.weight')]}.weight"
        if tensor.ndim == 1:
            writer.add_tensor(new_name, tensor)
        else:
            writer.add_tensor(new_name, gguf.quantize(tensor, quantised), raw_dtype=quantised)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer: gguf.GGUFWriter, path: Path) -> None:
    tokenizer = json.loads(path.read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_add_bos_token(False)


def _read_tensors(path: Path) -> Iterator[tuple[str, Tensor]]:
    for name, stored in gguf.utility.SafetensorsLocal(path).tensors.items():
        # numpy has no bfloat16, which is the upper half of a float32.
        bits = stored.mmap_bytes().view("<u2").astype(np.uint32) << 16
        yield name, bits.view(np.float32).reshape(stored.shape)


def _pair_rotary_rows(tensor: Tensor, heads: int) -> Tensor:
    """Transformers rotates the two halves of a head together; llama.cpp rotates adjacent rows."""
    return tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
