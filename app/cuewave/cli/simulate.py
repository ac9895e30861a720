import click


@click.command("simulate")
@click.argument("name")
@click.option("--participants", type=int, default=30, show_default=True)
@click.option("--seed", type=int, default=1, show_default=True)
@click.option("--url", help="Load-test the server at this address, which uses this database.")
def command(name: str, participants: int, seed: int, url: str | None) -> None:
    """Rehearse a study with simulated people.

    They replace the study's earlier simulated people, and never mix with real data.
    """
    from statistics import quantiles

    from cuewave.cli._progress import counting
    from cuewave.conduct.lab import open_lab
    from cuewave.conduct.simulation.load_test import load_test
    from cuewave.conduct.simulation.people import simulate, unplayed_parts
    from cuewave.dashboard.flow import wave_counts
    from cuewave.dashboard.groups import screening_of
    from cuewave.dashboard.view import open_view
    from cuewave.errors import Refusal
    from cuewave.store.states import Cohort

    lab = open_lab()
    with open_view(lab, name) as view:
        for part in unplayed_parts(view.file):
            click.echo(f"Passing over {part}, which only its own script can play.")
    with counting("Simulating", participants) as on_person:
        if url is None:
            simulate(lab, name, participants, seed, on_person)
            result = None
        else:
            result = load_test(lab, name, url, participants, seed, on_person)

    with open_view(lab, name, (Cohort.SIMULATED,)) as view:
        for wave in wave_counts(view):
            if wave.started:
                click.echo(f"Day {wave.day}: {wave.finished} finished, {wave.included} included")
        if screening := screening_of(view):
            click.echo("\n".join(screening.lines()))
    if result is None:
        click.echo("Add --rehearsal to `cuewave export`, `report` or `fit` to use these data.")
        return
    cuts = quantiles(result.save_ms * 2, n=100, method="inclusive")
    click.echo(
        f"{result.acknowledged:,} saves in {result.seconds:.1f} s "
        f"({result.acknowledged / result.seconds:,.0f} a second), with {result.retries} retries\n"
        f"Latency: median {cuts[49]:.0f} ms, p99 {cuts[98]:.0f} ms, "
        f"worst {max(result.save_ms):.0f} ms"
    )
    if result.missing:
        raise Refusal(f"{result.missing} acknowledged responses are not in the database.")
    click.echo("Everything that was acknowledged is stored.")
