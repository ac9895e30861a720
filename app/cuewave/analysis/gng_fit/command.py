"""What `cuewave fit gng`, `recover gng` and `power gng` take, run and print."""

from dataclasses import replace

from cuewave.analysis.contract import Analysis, Request
from cuewave.analysis.gng_fit.fitting import DEFAULT_MODEL, short_names, with_files
from cuewave.analysis.gng_fit.trial_file import gng_trials
from cuewave.analysis.robot_fit import command as robot
from cuewave.analysis.robot_fit.choosing import CLASSIC


def _classic(analysis: Analysis) -> Analysis:
    def named(request: Request) -> Request:
        return replace(request, models=with_files(request.models or DEFAULT_MODEL))

    return replace(
        analysis,
        run=lambda trials, request: analysis.run(trials, named(request)),
        check=lambda request: analysis.check(named(request)),
        read=gng_trials,
        models=list(CLASSIC),
        other_models=(),
        spelled=short_names,
    )


FIT, RECOVER, POWER = map(_classic, (robot.FIT, robot.RECOVER, robot.POWER))
