import os
from pathlib import Path

import pytest

from seatrial.build.request import Request
from seatrial.build.shell import Shell
from seatrial.build.spack.command import find_spack

INIT_SCRIPTS = {
    "Lmod": "/usr/share/lmod/lmod/init/bash",
    # Debian's two packages conflict, so the second may have to lie elsewhere.
    "Environment Modules": os.environ.get("SEATRIAL_TEST_MODULES_INIT", "/usr/share/modules/init/bash"),
}


@pytest.fixture(params=INIT_SCRIPTS)
def modules(request, site, monkeypatch):
    init = INIT_SCRIPTS[request.param]
    if not Path(init).exists():
        pytest.skip(f"needs {request.param}")
    monkeypatch.setenv("HOME", str(site.root))
    site.mpi()
    module_file(site, "toy/1.0", f"prepend-path PATH {{{site.root}/mpi/bin}}", "setenv UCX_TLS self")
    # Lmod cannot search a folder whose name has a space.
    return {"init": init, "use": str(site.root.parent / "modulefiles")}


def module_file(site, name, *lines):
    site.write(f"../modulefiles/{name}", "\n".join(["#%Module", *lines, ""]))


def toolchain(*names, **settings):
    return {"source": "module", "modules": names, "blas": "-lno-such-blas", **settings}


@pytest.mark.usefixtures("tiny_kernels")
def test_modules_serve_the_build_and_the_job(site, modules):
    site.script("app/app", "echo $OMP_PLACES")
    module_file(site, "app/2", f"prepend-path PATH {{{site.root}/app}}", "setenv OMP_PLACES cores")
    settings = toolchain("toy/1.0", packages={"app": {"modules": "app"}})
    manifest = site.provide(settings, "hello", "app:app", modules=modules)
    assert not manifest.problems
    assert (manifest.mpi, manifest.variables["UCX_TLS"]) == ("MPICH 1.0", "self")
    assert "OMP_PLACES" not in manifest.variables
    assert manifest.programs["app"].variables == {"OMP_PLACES": "cores"}
    assert site.job(manifest, "app", "app").stdout == "cores\n"


def test_a_module_that_is_absent_fails_its_needs(site, modules):
    problem = site.provide(toolchain("toy", "absent/1"), "hello", modules=modules).problems["seatrial-hello"]
    assert problem.status == "failed"
    assert "module absent/1" in problem.reason


def test_a_job_fails_if_the_default_version_moved_while_it_waited(site, modules):
    manifest = site.provide(toolchain("toy"), modules=modules)
    assert site.job(manifest, "true").returncode == 0
    module_file(site, "toy/2.0")
    job = site.job(manifest, "true")
    assert job.returncode != 0
    assert "toy/1.0" in job.stderr


def test_a_module_that_a_later_one_unloads_is_noticed(site, modules):
    module_file(site, "rival/1", "module unload toy")
    problem = site.provide(toolchain("toy", "rival"), "hello", modules=modules).problems["seatrial-hello"]
    assert (problem.status, "module toy " in problem.reason) == ("failed", True)


def test_spack_can_load_an_externals_module_itself(site, modules):
    spack = {"command": str(site.script("spack", "echo 1.2.0")), "externals": {"spec": "mpich@1", "modules": "toy"}}
    request = Request(site.project, site.system(toolchain("toy"), modules=modules, spack=spack), "t")
    loaded = Shell.inherited().after(site.provide(toolchain("toy"), modules=modules).setup)
    variables = find_spack(request, loaded).shell.variables
    assert modules["use"] in variables["MODULEPATH"]
    assert "MODULESHOME" in variables
    assert not variables.get("LOADEDMODULES")


def test_a_load_that_fails_with_status_0_is_noticed(site):
    init = site.write("init.sh", "module() { echo 'ERROR: no such module' >&2; }")
    problem = site.provide(toolchain("toy"), "hello", modules={"init": str(init)}).problems["seatrial-hello"]
    assert (problem.status, "module toy " in problem.reason) == ("failed", True)
    assert "no such module" in problem.log


def test_a_wrong_init_script_is_named(site):
    problem = site.provide(toolchain("toy"), "hello", modules={"init": "absent.sh"}).problems["seatrial-hello"]
    assert "modules.init" in problem.reason
