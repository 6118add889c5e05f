"""The Python package as a user installs it, and the command in it."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import safewalk
from conftest import ROOT, run, until

COMMAND = Path(sys.executable).with_name("safewalk")


@pytest.mark.parametrize("form", ["wheel", "sdist", "git"])
def test_it_installs_outside_the_checkout(tmp_path, form):
    checkout, site = tmp_path / "checkout", tmp_path / "site"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, checkout / name)
    # The dependencies are built once. An sdist has fewer crates than its lock file, so that cannot be held to.
    env = os.environ | {"CARGO_TARGET_DIR": str(ROOT / "target"), "MATURIN_PEP517_ARGS": "--profile dev"}
    env["CARGO_PROFILE_DEV_OPT_LEVEL"] = "0"
    if form == "git":
        git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for command in ["init"], ["add", "."], ["commit", "--message=test"]:
            run(*git, *command)
        package = f"git+file://{checkout}#subdirectory=clients/python"
    else:
        build = [sys.executable, "-m", "build", f"--{form}", "--no-isolation", "--outdir", tmp_path / "dist"]
        run(*build, checkout / "clients/python", env=env)
        (package,) = (tmp_path / "dist").iterdir()
        assert form == "sdist" or "-abi3-" in package.name
        shutil.rmtree(checkout)
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site, package, env=env)

    env["PYTHONPATH"] = str(site)
    script = "import safewalk; print(safewalk.__file__, safewalk.solve([[0, 2]]).min_health)"
    assert run(sys.executable, "-c", script, env=env) == f"{site}/safewalk/__init__.py 3\n"
    assert run(site / "bin/safewalk", "solve", "-", "--json", input="01", env=env).startswith('{"min_health":2,')
    assert (site / "safewalk/py.typed").exists()


def test_the_stubs_match_the_native_module():
    run(sys.executable, "-m", "mypy.stubtest", "safewalk._native")


@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGINT])
def test_its_command_serves_and_drains(serve, end):
    server = serve(binary=COMMAND)
    with safewalk.connect(server.address) as client:
        assert client.solve([[0, 2]]).min_health == 3
    until(lambda: server.metric("safewalk_open_calls") == 0)
    server.process.send_signal(end)
    assert server.process.wait(45) == 0
    assert b"Traceback" not in server.process.stderr.read()


def test_its_command_ends_at_ctrl_c_and_gives_its_exit_status(spawn):
    batch = spawn([COMMAND, "batch", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    batch.stdin.write(b'{"grid": [[1]]}\n')
    assert b'"min_health":2' in batch.stdout.readline()
    batch.send_signal(signal.SIGINT)
    assert batch.wait(45) == -signal.SIGINT
    assert subprocess.run([COMMAND, "solve", "--nonsense"], capture_output=True).returncode == 2
