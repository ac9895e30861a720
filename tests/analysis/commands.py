"""Runs an analysis command in this process."""

from click.testing import CliRunner

from cuewave.cli import main
from tests.support.servers import environment_for


def run(*arguments, settings=None):
    env = environment_for(settings) if settings else {}
    return CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)


def saved(table, path):
    table.to_csv(path, index=False)
    return path
