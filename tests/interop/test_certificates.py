"""Certificates as openssl makes them."""

import re
import subprocess

import pytest

from conftest import ROOT, run

NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"


def follow_recipe(folder, shell="bash"):
    recipe = re.search(r"```sh\n(openssl .*?)safewalk serve", (ROOT / "docs/operating.md").read_text(), re.DOTALL)[1]
    run(shell, "-ec", f"cd {folder}\n{recipe}")


def identity(folder, name):
    return [f"--tls-cert={folder}/{name}.pem", f"--tls-key={folder}/{name}.key"]


def safewalk(*arguments):
    return subprocess.run(["safewalk", *arguments], input="01/00", capture_output=True, text=True, timeout=60)


def solve(address, folder, *flags):
    url = address.replace("127.0.0.1", "https://localhost")
    return safewalk("solve", "-", "--json", f"--server={url}", f"--tls-ca={folder}/ca.pem", *flags)


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_the_recipe_gives_mutual_tls(serve, tmp_path, shell):
    follow_recipe(tmp_path, shell)
    tokens = f"--token-file={tmp_path}/tokens"
    server = serve(*identity(tmp_path, "server"), f"--tls-client-ca={tmp_path}/ca.pem", tokens)
    answer = solve(server.address, tmp_path, *identity(tmp_path, "client"), tokens)
    assert answer.stdout == '{"min_health":1,"no_route":false}\n', answer.stderr


def test_a_version_1_certificate_is_named_on_either_side(serve, tmp_path):
    follow_recipe(tmp_path)
    make = f"openssl req -x509v1 -config /dev/null {NEW_KEY} -subj /CN=localhost -keyout old.key -out old.pem"
    run("bash", "-ec", f"cd {tmp_path}; {make}")
    assert "X.509 v1" in safewalk("serve", "--listen=127.0.0.1:0", *identity(tmp_path, "old")).stderr
    server = serve(*identity(tmp_path, "server"), f"--tls-client-ca={tmp_path}/ca.pem")
    assert "X.509 v1" in solve(server.address, tmp_path, *identity(tmp_path, "old")).stderr


def test_an_authority_used_as_the_server_is_named_on_either_side(serve, tmp_path):
    follow_recipe(tmp_path)
    server = serve(*identity(tmp_path, "ca"))
    assert "is a CA certificate" in server.warnings[0]
    assert "presents a CA certificate" in solve(server.address, tmp_path).stderr
