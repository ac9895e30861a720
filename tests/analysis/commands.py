"""Runs an analysis command in this process."""

from click.testing import CliRunner

from cuewave.cli import main


def run(*arguments, settings=None):
    env = {}
    if settings:
        env = {"CUEWAVE_HOME": str(settings.home), "CUEWAVE_DATABASE_URL": settings.database_url}
    return CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)


def saved(table, path):
    table.to_csv(path, index=False)
    return path
