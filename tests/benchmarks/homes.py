"""An empty cuewave on either database, as durable as a real one."""

import compileall
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cuewave
from cuewave.conduct.lab import open_lab
from cuewave.core.settings import Settings
from tests.support.postgres import Postgres, postgres_folder

ENGINES = ("SQLite", "PostgreSQL") if postgres_folder() else ("SQLite",)


@contextmanager
def empty_lab(engine):
    # As installing does. With PYTHONDONTWRITEBYTECODE, every command would compile the package.
    compileall.compile_dir(Path(cuewave.__file__).parent, quiet=1)
    with ExitStack() as stack:
        home, url = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if engine == "PostgreSQL":
            url = stack.enter_context(stack.enter_context(Postgres(durable=True)).database())
        lab = open_lab(Settings(home=home, database_url=url))
        stack.callback(lab.db.engine.dispose)
        yield lab
