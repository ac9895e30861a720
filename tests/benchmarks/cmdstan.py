"""Builds and runs a Stan program. CMDSTAN names CmdStan's folder, as it does under
`micromamba run -p ENV` after `micromamba create -p ENV -c conda-forge cmdstan`."""

import json
import os
import resource
import subprocess

import pandas as pd

BUILD = [
    "STANCFLAGS=--O1",
    "STAN_NO_RANGE_CHECKS=true",
    "PRECOMPILED_HEADERS=false",
    "CXXFLAGS_OPTIM=-march=native",
]


def cpu_seconds():
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in used)


def stan_chain(folder, name, program, data, chain, warmup, draws, options=""):
    """Every iteration, warm-up included, and the CPU seconds that they took.

    A chain that has ended is kept in `folder`, so a run that was stopped goes on from there.
    """
    stem = f"{name}-{chain}-{warmup}-{draws}"
    if not (took := folder / f"{stem}.seconds").exists():
        if not (folder / name).exists():
            (folder / f"{name}.stan").write_text(program)
            make = ["make", "-C", os.environ["CMDSTAN"], *BUILD, folder.resolve() / name]
            subprocess.run(make, check=True, stdout=subprocess.DEVNULL)
        (folder / f"{name}.json").write_text(json.dumps(data))
        command = (
            f"./{name} id={chain} random seed=1 data file={name}.json output file={stem}.csv "
            f"sample num_warmup={warmup} num_samples={draws} save_warmup=true {options}"
        )
        before = cpu_seconds()
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        took.write_text(str(cpu_seconds() - before))
    return pd.read_csv(folder / f"{stem}.csv", comment="#"), float(took.read_text())
