"""The Python client as a package."""

import shutil
import sys

import pytest

from conftest import ROOT, run

SOURCE = ROOT / "clients/python"


def test_the_generated_code_is_in_step_with_the_proto(tmp_path):
    run(SOURCE / "generate", tmp_path)
    run("diff", "--recursive", "--exclude=__pycache__", tmp_path / "safewalk/v1", SOURCE / "src/safewalk/v1")


@pytest.mark.parametrize("form", ["wheel", "sdist", "git"])
def test_it_installs_outside_the_checkout(tmp_path, form):
    copy = shutil.copytree(SOURCE, tmp_path / "checkout/clients/python", ignore=shutil.ignore_patterns("__pycache__"))
    if form == "git":
        git = ["git", "-C", tmp_path / "checkout", "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for command in ["init"], ["add", "."], ["commit", "--message=test"]:
            run(*git, *command)
        package = f"git+file://{tmp_path}/checkout#subdirectory=clients/python"
    else:
        run(sys.executable, "-m", "build", f"--{form}", "--no-isolation", "--outdir", tmp_path / "dist", copy)
        (package,) = (tmp_path / "dist").iterdir()
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", site, package)

    script = "import safewalk; print(safewalk.__file__, safewalk.local().solve([[0, 2]]).min_health)"
    assert run("env", f"PYTHONPATH={site}", sys.executable, "-c", script) == f"{site}/safewalk/__init__.py 3\n"
    assert (site / "safewalk/py.typed").exists()
