"""md and LAMMPS follow the same trajectory from the same lattice and velocities."""

import os
import shutil
import subprocess

import pytest

from matches import md_as_lammps

CELLS, STEPS = (4, 5, 6), 60


@pytest.mark.skipif(not shutil.which("lmp"), reason="needs LAMMPS, as lmp")
@pytest.mark.parametrize("cutoff", [2.5, 5.0])
def test_energies_and_list_builds_agree_at_the_start_and_after_melting(release, tmp_path, cutoff):
    md_as_lammps.write_atoms(tmp_path, CELLS)
    (tmp_path / "script").write_text(md_as_lammps.script(cutoff, STEPS))
    alone = os.environ | {"OMPI_MCA_ess_singleton_isolated": "1"}
    lammps = subprocess.run(
        ["lmp", "-in", "script"], cwd=tmp_path, env=alone, capture_output=True, text=True, check=True
    )
    theirs = md_as_lammps.outcome(lammps.stdout)

    result = release.run(f"md --cells {','.join(map(str, CELLS))} --cutoff {cutoff} --steps {STEPS}", 2)
    result.assert_verified()
    assert {name: result.metrics[0][name] for name in theirs} == pytest.approx(theirs, rel=1e-9)
