"""`openai:` against llama.cpp's own server. Opt in with `--group gguf pytest -m real_server`."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest

from support.cli import skillgauge
from support.skills import contains, write_skill

SERVER = shutil.which("llama-server")
pytestmark = [
    pytest.mark.real_server,
    pytest.mark.skipif(not SERVER, reason="`llama-server`, from conda-forge, is not on PATH"),
]


def write_gguf(source, path):
    """The server reads no safetensors, and its package has no converter."""
    import gguf
    import numpy

    config, tokenizer, template = (
        json.loads((source / f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {each["content"] for each in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([3 if token in special else 1 for token in tokens])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(template["chat_template"])

    content = (source / "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, entry in json.loads(content[8:start]).items():
        if name != "__metadata__":
            first, last = (start + offset for offset in entry["data_offsets"])
            halves = numpy.frombuffer(content[first:last], numpy.uint16).astype(numpy.uint32)
            weights = (halves << 16).view(numpy.float32).reshape(entry["shape"])
            if number := heads.get(name.split(".")[-2]):  # It pairs rotary dimensions otherwise.
                paired = weights.reshape(number, 2, -1, weights.shape[1]).swapaxes(1, 2)
                weights = paired.reshape(weights.shape)
            writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture
def url(tmp_path):
    from huggingface_hub import snapshot_download

    files = ["*.json", "*.safetensors"]
    source = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files)
    write_gguf(Path(source), model := tmp_path / "small.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [SERVER, "-m", model, "--host", "127.0.0.1", "--port", str(port), "-c", "1024"]
    with subprocess.Popen([*command, "--offline"], stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(httpx2.HTTPError):
                    if httpx2.get(f"http://127.0.0.1:{port}/health").is_success:
                        break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_an_answer_is_graded_and_a_prompt_past_the_context_is_an_error(url, tmp_path):
    cases = [
        {
            "id": "short",
            "prompt": "What is the capital of France?",
            "assertions": [contains("Paris")],
        },
        {"id": "long", "prompt": "Count these. " * 2000, "assertions": [contains("2000")]},
    ]
    skill = write_skill(tmp_path, body="Answer briefly.", cases=cases)
    target = f"openai:any,base_url={url},temperature=0,max_tokens=20"

    report = skillgauge("run", skill, f"--model={target}", "--repeats=1", "--format=json").json

    [asset] = report["assets"]
    assert (asset["passed"], asset["failed"], asset["errors"]) == (1, 0, 1)
    assert asset["served"].endswith("small.gguf")
    assert "context size" in str(report)
