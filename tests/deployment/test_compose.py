"""The Docker files' own commands and environment, as plain processes. No image is built here."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
import pytest
from ruamel.yaml import YAML
from support.lab import SINE
from support.servers import free_port, program, until

from ridgelab import Client

ROOT = Path(__file__).parents[2]
COMPOSE = (ROOT / "docker-compose.yml").read_text()
PASSWORDS = {"POSTGRES_PASSWORD": "first-secret", "REDIS_PASSWORD": "second-secret"}


def services(text=COMPOSE):
    text = re.sub(r"\$\{(\w+):[-?]([^}]*)\}", lambda variable: PASSWORDS.get(variable[1], variable[2]), text)
    return YAML(typ="safe").load(text)["services"]


def stage(name):
    return (ROOT / "Dockerfile").read_text().split(f" AS {name}\n")[1].split("\nFROM ")[0]


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_the_defaults_are_closed():
    assert {name: service["ports"] for name, service in services().items() if "ports" in service} == {
        "api": ["127.0.0.1:8000:8000"]
    }
    assert set(re.findall(r"\$\{\w*PASSWORD(..)", COMPOSE)) == {":?"}
    assert all("\nUSER ridgelab\n" in stage(name) for name in ("service", "worker"))


@pytest.mark.timeout(300)
def test_the_api_and_a_worker_share_only_redis_and_postgresql(postgres, tmp_path):
    program("redis-server")
    api_port, redis_port = str(free_port()), str(free_port())
    with psycopg.connect(postgres.new_database(), autocommit=True) as connection:
        connection.execute("CREATE USER ridgelab")
        connection.execute("CREATE DATABASE ridgelab OWNER ridgelab")
    local = COMPOSE.replace("postgres:5432", f"127.0.0.1:{postgres.port}").replace(
        "redis:6379", f"127.0.0.1:{redis_port}"
    )
    stack = services(local)

    def container(name):
        """Its health check, its command, and where they run."""
        lines = re.findall(r"CMD (\[.*\])", stage(stack[name]["build"]["target"]))
        check, command = (json.loads(line.replace("8000", api_port).replace("0.0.0.0", "127.0.0.1")) for line in lines)
        own = {"RIDGELAB_HOME": str(tmp_path / name), "RIDGELAB_GPUS": "none", "RIDGELAB_SHORT_LANE": "false"}
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        return check, command, {"env": os.environ | path | own | stack[name]["environment"], "cwd": tmp_path}

    with ExitStack() as processes:
        processes.enter_context(
            running([*stack["redis"]["command"], "--bind", "127.0.0.1", "--port", redis_port], cwd=tmp_path)
        )
        for check, command, place in map(container, ("api", "worker")):
            assert subprocess.run(check, **place, capture_output=True).returncode != 0
            processes.enter_context(running(command, **place))
            until(lambda check=check, place=place: subprocess.run(check, **place, capture_output=True).returncode == 0)
        token = (tmp_path / "api" / "token").read_text()
        assert Client(f"http://127.0.0.1:{api_port}", token).fit(SINE).network().width == 8
    assert not (tmp_path / "worker").exists()
