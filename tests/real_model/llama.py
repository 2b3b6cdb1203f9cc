"""llama.cpp with SmolLM2-1.7B on loopback. What is missing is prepared once, in `.real-model/`."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import pytest

REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
CONVERTER_NEEDS = ("gguf>=0.19,<0.20", "huggingface-hub", "ml-dtypes", "safetensors")
HERE = Path(__file__).parent
WORK = HERE.parents[1] / ".real-model"
LOG = WORK / "llama-server.log"


def _step(doing, *command):
    print(f"\n{doing}", flush=True)
    subprocess.run(command, check=True, timeout=3600)


def server_program():
    if found := shutil.which("llama-server") or shutil.which("llama-server", path=WORK / "llama" / "bin"):
        return found
    if not shutil.which("micromamba"):
        pytest.fail("Install llama.cpp so that llama-server is on PATH, or install micromamba.", pytrace=False)
    create = ("micromamba", "create", "--yes", "--quiet", "--prefix", WORK / "llama", "--channel", "conda-forge")
    _step(f"Installing llama.cpp from conda-forge into {WORK} (1 GB)", *create, "llama.cpp=*=cpu*")
    return WORK / "llama" / "bin" / "llama-server"


def model_file():
    model = WORK / "smollm2-1.7b.gguf"
    if not model.exists():
        python, unfinished = WORK / "converter" / "bin" / "python", model.with_suffix(".part")
        _step("Making an environment for the converter", sys.executable, "-m", "venv", WORK / "converter")
        _step("Installing the converter's libraries", python, "-m", "pip", "install", "--quiet", *CONVERTER_NEEDS)
        _step(f"Fetching {REPOSITORY} (3.4 GB) and converting it", python, HERE / "to_gguf.py", REPOSITORY, unfinished)
        unfinished.replace(model)
    return model


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _is_healthy(port):
    with closing(HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        except OSError:
            return False


@contextmanager
def serving(program, model):
    """Run the server, and give its `/v1` URL once the model is loaded."""
    port = _free_port()
    command = [program, "--model", model, "--host", "127.0.0.1", "--port", str(port), "--offline", "--no-ui"]
    command += ["--ctx-size", "4096", "--parallel", "1", "--threads", str(min(os.cpu_count(), 8)), "--temp", "0"]
    command += ["--jinja", "--chat-template-file", HERE / "tools.jinja"]
    print(f"\nStarting llama-server on port {port}; its log is {LOG}", flush=True)
    with LOG.open("wb") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            deadline = time.monotonic() + 300
            while not _is_healthy(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"llama-server did not start. See {LOG}.", pytrace=False)
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()  # It holds nothing to save, and on SIGTERM would first finish the prompt that it is reading.
