"""The parts of the installers that need no machine of their own. See on_a_new_machine.py."""

import re
import shutil
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def shell(script, *arguments):
    command = ["bash", "-euo", "pipefail", "-c", f". ./common.sh; {script}", "install", *arguments]
    return subprocess.run(command, cwd=DEPLOY, capture_output=True, text=True, timeout=30)


def read_arguments(known, *arguments):
    return shell('read_domain_and_email "$@"; echo "$domain $email"', known, "FILE", *arguments)


@pytest.mark.parametrize(
    ("known", "arguments", "understood"),
    [
        ("", ["Studies.Example.org", "o'neil@example.org"], "studies.example.org o'neil@"),
        ("", ["xn--bcher-kva.example", "a@b.org"], "xn--bcher-kva.example a@b.org"),
        ("lab.example", [], "lab.example \n"),
        ("lab.example", ["lab.example", "a@b.org"], "lab.example a@b.org"),
    ],
)
def test_a_domain_and_an_address_are_needed_only_the_first_time(known, arguments, understood):
    assert read_arguments(known, *arguments).stdout.startswith(understood)


@pytest.mark.parametrize(
    ("known", "arguments", "cause"),
    [
        ("", [], "Give the server's domain"),
        ("", ["--help"], "Give the server's domain"),
        ("", ["https://lab.example", "a@b.org"], "is no domain"),
        ("", ["lab.example/study", "a@b.org"], "is no domain"),
        ("", ["lab.example\nb.example", "a@b.org"], "is no domain"),
        ("", ["127.0.0.1", "a@b.org"], "is no domain"),
        ("", ["a@b.org", "lab.example"], "is no domain"),
        ("", ["lab.example", "nobody"], "is no e-mail address"),
        ("lab.example", ["other.example", "a@b.org"], "change the name in FILE"),
    ],
)
def test_wrong_arguments_are_refused_with_their_cause(known, arguments, cause):
    result = read_arguments(known, *arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("leads_to", "line", "chosen"),
    [
        ("192.0.2.1", "", "https://experiments.lab.example"),
        ("192.0.2.10", "", ""),
        ("", "", ""),
        ("192.0.2.1", "CUEWAVE_EXPERIMENTS_URL=", ""),
        ("", "CUEWAVE_EXPERIMENTS_URL=https://tasks.example/", "https://tasks.example"),
    ],
)
def test_experiments_get_their_name_once_it_leads_here(tmp_path, leads_to, line, chosen):
    (settings := tmp_path / "settings").write_text(line)
    script = """domain=lab.example other=$2
      getent() { [[ $2 == "$domain" ]] && echo 192.0.2.1 RAW || echo "${other:?} RAW"; }
      find_experiments_address "$1"; find_experiments_address "$1"; echo "$experiments" """
    assert shell(script, settings, leads_to).stdout == f"{chosen}\n"
    assert settings.read_text().count("EXPERIMENTS_URL") == bool(line or chosen)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_program_that_holds_a_port_is_named():
    script = 'check_ports "$1"; stop_at_obstacles Advice.'
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = str(listener.getsockname()[1])
        taken = shell(script, port)
    name = Path("/proc/self/comm").read_text().strip()
    assert taken.returncode == 1
    assert f"{name} is using port {port}." in taken.stderr
    assert shell(script, port).returncode == 0


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
@pytest.mark.skipif(not shutil.which("caddy"), reason="needs caddy")
@pytest.mark.parametrize("name", ["cuewave.service", "cuewave-caddy.service"])
def test_systemd_accepts_the_unit_and_finds_it_confined(name, tmp_path):
    unit = tmp_path / name
    unit.write_text((DEPLOY / name).read_text().replace("/opt/cuewave/current", str(ROOT)))

    def analyze(*words):
        return subprocess.run(["systemd-analyze", *words, unit], capture_output=True, text=True)

    verdict = analyze("verify")
    assert verdict.returncode == 0
    # A misspelt key is only a warning.
    assert name not in verdict.stderr
    assert analyze("security", "--offline=yes", "--threshold=25").returncode == 0


def test_the_image_and_the_installer_get_all_that_goes_into_the_wheel():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {Path(path).parts[0] for path in (*wheel["only-include"], *wheel["force-include"])}
    assert needed <= set(re.findall("^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    [copied] = re.findall(r'tar -C "\$clone"([^|]*)', (DEPLOY / "install").read_text())
    assert needed <= set(copied.split())


def test_the_image_has_all_that_the_browser_code_is_built_from(tmp_path):
    """Without tsconfig.json the build succeeds, but its code is not in strict mode."""
    first_stage = (ROOT / "Dockerfile").read_text().split("\nFROM")[0]
    sent = re.findall("^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    for name in " ".join(re.findall(r"^COPY (.*) \S+$", first_stage, re.MULTILINE)).split():
        assert any(map(Path(name).match, sent)), f".dockerignore leaves out {name}"
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("dist"))
        else:
            shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")
    subprocess.run(["node", "static/build.mjs"], cwd=tmp_path, check=True, timeout=120)
    assert (tmp_path / "static/dist/runner.js").read_text().startswith('"use strict"')


def test_every_dependency_has_a_floor_for_ci_to_prove():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needs = map(Requirement, project["dependencies"] + project["optional-dependencies"]["fit"])
    assert [need.name for need in needs if ">=" not in str(need.specifier)] == []
