import click


@click.command("serve")
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--workers", type=click.IntRange(1, 64), default=2, show_default=True)
def command(port: int, host: str, workers: int) -> None:
    """Run the server, and send invitations."""
    from cuewave.conduct.lab import open_lab
    from cuewave.web.app import create_app
    from cuewave.web.server import run

    run(create_app(open_lab()), host, port, workers, lambda: click.echo("Ready"))
