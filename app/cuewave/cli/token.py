import click


@click.group("token")
def command() -> None:
    """Manage read-only tokens for the export API."""


@command.command()
@click.argument("label")
def new(label: str) -> None:
    """Make a token, and print it as the last line."""
    from cuewave.conduct.lab import open_lab
    from cuewave.operations.accounts import new_token

    token = new_token(open_lab(), label)
    click.echo("Send it as `Authorization: Bearer TOKEN`. It is shown only this once.", err=True)
    click.echo(token)


@command.command()
@click.argument("label")
def revoke(label: str) -> None:
    """Stop a token from working."""
    from cuewave.conduct.lab import open_lab
    from cuewave.operations.accounts import revoke_token

    revoke_token(open_lab(), label)
    click.echo(f"Revoked {label}.")
