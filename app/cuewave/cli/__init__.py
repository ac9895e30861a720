"""The `cuewave` command. Each public module here defines `command`.

They import the rest of cuewave inside their functions, so that `--help` answers at once.
"""

import gc
import pkgutil
from importlib import import_module
from typing import Any

import click

from cuewave.errors import NoSuchStudy, Refusal


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name.rstrip("_") for name in modules if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        command: click.Command = import_module(f"{__name__}.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # Loading libraries makes many objects and no garbage, so collecting often is wasted.
        gc.set_threshold(20_000)
        try:
            return super().invoke(ctx)
        except NoSuchStudy as refusal:
            raise click.ClickException(f"{refusal} {_where_we_looked()}") from refusal
        except Refusal as refusal:
            raise click.ClickException(str(refusal)) from refusal
        except (BrokenPipeError, click.exceptions.Exit):
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}.") from error
        except Exception as error:
            from sqlalchemy.exc import OperationalError

            if not isinstance(error, OperationalError):
                raise
            cause = str(error.orig).partition("\n")[0]
            raise click.ClickException(f"The database is not available ({cause}).") from error


def _where_we_looked() -> str:
    from cuewave.core.settings import load_settings

    if (settings := load_settings()).database_url:
        return "cuewave looked in the database that CUEWAVE_DATABASE_URL names."
    return f"cuewave looked in {settings.home_folder}. To use another folder, set CUEWAVE_HOME."


@click.group(cls=_Commands)
@click.version_option(package_name="cuewave")
def main() -> None:
    """Run online go/no-go studies, from the recruitment link to the fitted model."""
