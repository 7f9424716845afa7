"""Real servers on 127.0.0.1, each on a free port and in a folder of its own."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from tests.needs import program

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_STARTUP_SECONDS = 600
# OpenSearch and PostgreSQL refuse to run as root.
_UNPRIVILEGED = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def opensearch():
    """Give the URL of a one-node cluster."""
    binary, port = Path(program("opensearch")).resolve(), free_port()
    home, url = binary.parent.parent, f"http://127.0.0.1:{port}"
    (home / "plugins").mkdir(exist_ok=True)  # It must exist, and conda packs no empty folder.
    with _folder() as folder:
        (folder / "log4j2.properties").write_text(
            "appender.out.type=Console\nappender.out.name=out\nrootLogger.appenderRef.out.ref=out\n"
        )
        # The stock options write their logs into the installation, which is not this user's.
        stock = (home / "config/jvm.options").read_text().splitlines()
        options = [line for line in stock if "logs/" not in line]
        options += ["-Xms512m", "-Xmx512m", "-XX:TieredStopAtLevel=1"]
        (folder / "jvm.options").write_text("\n".join(options))
        (folder / "opensearch.yml").write_text(
            "discovery.type: single-node\n"
            "network.host: 127.0.0.1\n"
            f"http.port: {port}\n"
            f"transport.port: {free_port()}\n"
            f"path.data: {folder}/data\n"
            f"path.logs: {folder}/logs\n"
            "cluster.routing.allocation.disk.threshold_enabled: false\n"
        )
        env = {**os.environ, "OPENSEARCH_PATH_CONF": str(folder), "OPENSEARCH_TMPDIR": str(folder)}
        health = f"{url}/_cluster/health?wait_for_status=yellow"
        with _running([binary], folder, lambda: _fetch(health), env=env, **_UNPRIVILEGED):
            yield url


@contextlib.contextmanager
def postgres():
    """Give the port of a server whose database `postgres` trusts the user `postgres`."""
    binaries, port = Path(program("initdb")).resolve().parent, free_port()
    with _folder() as folder:
        initdb = [binaries / "initdb", "data", "--username=postgres", "--auth=trust", "--no-sync"]
        initdb += ["--encoding=UTF8", "--locale=C"]
        subprocess.run(initdb, cwd=folder, check=True, **_UNPRIVILEGED)
        address = ["-h", "127.0.0.1", "-p", str(port)]
        command = [binaries / "postgres", "-D", "data", "-F", "-k", "", *address]

        def ready():
            return subprocess.run([binaries / "pg_isready", "-q", *address]).returncode == 0

        # SIGTERM would wait for every client to leave.
        with _running(command, folder, ready, stop=signal.SIGINT, **_UNPRIVILEGED):
            yield port


@contextlib.contextmanager
def redis(port):
    """Give the process of an empty Redis."""
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]

    def ready():
        socket.create_connection(("127.0.0.1", port)).close()
        return True

    with _folder() as folder, _running(command, folder, ready) as process:
        yield process


@contextlib.contextmanager
def model_server():
    """Give the base URL of `CHAT_MODEL` behind the OpenAI protocol."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [Path(sys.executable).with_name("transformers"), "serve", CHAT_MODEL]
    # Many processors would only emulate the weights' own bfloat16.
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with _folder() as folder, _running(command, folder, lambda: _fetch(f"{url}/health")):
        yield f"{url}/v1"


@contextlib.contextmanager
def _folder():
    # Not pytest's tmp_path, whose parent is closed to other users.
    with tempfile.TemporaryDirectory(prefix="dat-server-") as name:
        if _UNPRIVILEGED:
            shutil.chown(name, _UNPRIVILEGED["user"], _UNPRIVILEGED["group"])
        yield Path(name)


@contextlib.contextmanager
def _running(command, folder, ready, stop=signal.SIGKILL, **options):
    log = folder / "output.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        deadline = time.monotonic() + _STARTUP_SECONDS
        while not _holds(ready):
            alive = process.poll() is None and time.monotonic() < deadline
            assert alive, f"{command[0]} did not start:\n{log.read_text()[-4000:]}"
            time.sleep(0.1)
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, stop)
        process.wait()


def _holds(ready):
    try:
        return ready()
    except OSError:
        return False


def _fetch(url):
    with urllib.request.urlopen(url, timeout=10) as response:
        return response.status == 200
