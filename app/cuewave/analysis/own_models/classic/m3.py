"""m2, with a Pavlovian bias: a cue's own value invigorates or inhibits."""

from cuewave.analysis.own_models import HalfCauchy, HalfNormal, Normal, Parameter, logistic

parameters = {
    "xi": Parameter(0, 1, spread=HalfNormal(0.2), typical=0.1, meaning="Noise"),
    "ep": Parameter(0, 1, spread=HalfNormal(0.2), typical=0.2, meaning="Learning rate"),
    "b": Parameter(mean=Normal(0, 10), spread=HalfCauchy(1), meaning="Go bias"),
    "pi": Parameter(mean=Normal(0, 10), spread=HalfCauchy(1), meaning="Pavlovian bias"),
    "rho": Parameter(lower=0, spread=HalfNormal(0.2), typical=5, meaning="Outcome sensitivity"),
}
cue_values = {"go": 0, "no_go": 0, "cue": 0}


def chance_of_go(p, v, trial):
    pull = v.go - v.no_go + p.b + p.pi * v.cue
    return p.xi / 2 + (1 - p.xi) * logistic(pull)


def update(p, v, trial):
    worth = p.rho * trial.outcome
    v.go += trial.go * p.ep * (worth - v.go)
    v.no_go += (1 - trial.go) * p.ep * (worth - v.no_go)
    v.cue += p.ep * (worth - v.cue)
