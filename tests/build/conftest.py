import os
import shutil
import subprocess
from pathlib import Path

import pytest

from seatrial.build import kernels, provide
from seatrial.plan.software import Need, Software, kernel
from seatrial.project import Project
from seatrial.system.system_file import System

TINY_PROJECT = """
cmake_minimum_required(VERSION 3.20)
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(tiny LANGUAGES C)
add_executable(seatrial-hello hello.c)
install(TARGETS seatrial-hello)
"""
TINY_HELLO = """
#include <stdio.h>
int main(void)
{
#ifdef __OPTIMIZE__
    puts("first, optimised");
#else
    puts("first, plain");
#endif
}
"""
# A whole MPI in a few lines, so that these tests need none on the machine and can upgrade it at will.
TOY_HEADER = """
#define MPI_MAX_LIBRARY_VERSION_STRING 99
#define MPI_Init(count, words) 0
#define MPI_Allreduce(...) (void)one
#define MPI_Finalize() 0
int MPI_Get_library_version(char *, int *);
"""
TOY_LIBRARY = """
#include <string.h>
int MPI_Get_library_version(char *text, int *length) { strcpy(text, "MPICH Version: %s"); return 0; }
"""
TOY_BLAS = """
void dgemm_(char *ta, char *tb, int *m, int *n, int *k, double *alpha, double *a, int *lda, double *b, int *ldb,
            double *beta, double *c, int *ldc) { *c += %s; }
"""


class Site:
    """A project folder and the software around it."""

    def __init__(self, root):
        self.root = root
        self.project = Project(root)
        root.mkdir()

    def system(self, toolchain, **settings):
        return System(**{"version": 1, "name": "box", "node": {"cores": 2}, "toolchains": {"t": toolchain}} | settings)

    def need(self, name, variant="", build=None):
        """A kernel by its short name, or `package:program`."""
        package, _, program = name.partition(":")
        software = Software(package=package, program=program, obtain="ask its makers") if program else kernel(name)
        return Need(software=software, variant=variant, build=build)

    def provide(self, toolchain, *needs, build=True, **settings):
        needs = [self.need(need) if isinstance(need, str) else need for need in needs]
        return provide(self.project, self.system(toolchain, **settings), "t", needs, build=build, jobs=2)

    def job(self, manifest, command, program=None):
        setup = [*manifest.setup, *(manifest.programs[program].setup if program else ())]
        script = "\n".join([*(f"{{ {line}\n}} || exit 9" for line in setup), command])
        return subprocess.run(["bash", "-c", script], capture_output=True, text=True, timeout=120)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def script(self, name, body="true"):
        path = self.write(name, f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def compile(self, name, source, *options, compiler="cc"):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([compiler, "-xc", "-", "-xnone", *options, "-o", path], input=source, text=True, check=True)
        return path

    def library(self, name, source):
        return self.compile(name, source, "-shared", "-fPIC", f"-Wl,-soname,{Path(name).name}")

    def mpi(self, name="mpi", version="1.0"):
        """Returns a toolchain that uses it."""
        prefix = self.root / name
        self.write(f"{name}/include/mpi.h", TOY_HEADER)
        self.library(f"{name}/lib/libmpi.so", TOY_LIBRARY % version)
        flags = f"'-I{prefix}/include' '-L{prefix}/lib' '-Wl,-rpath,{prefix}/lib' -lmpi"
        self.script(f"{name}/bin/mpicc", f'exec cc "$@" {flags}')
        self.script(f"{name}/bin/mpiexec", "echo HYDRA")
        return {"source": "path", "path": f"{name}/bin", "compiler": "cc", "blas": "-lno-such-blas"}

    def mpi_program(self, name, mpi="mpi"):
        source = "#include <mpi.h>\nint main(void) { char text[99]; return MPI_Get_library_version(text, 0); }"
        return self.compile(name, source, compiler=self.root / mpi / "bin" / "mpicc")

    def blas(self, name, product="*a * *b"):
        return self.library(name, TOY_BLAS % product)


@pytest.fixture
def site(tmp_path, monkeypatch):
    for name in ("SEATRIAL_EMBEDDED", "CC", "LOADEDMODULES", "MODULEPATH", "MODULESHOME", "BASH_ENV"):
        monkeypatch.delenv(name, raising=False)
    for name in [name for name in os.environ if name.startswith("BASH_FUNC_")]:
        monkeypatch.delenv(name)
    return Site(tmp_path / "my project")


@pytest.fixture
def downloaded(site, embedded_bin):
    """The site shares the embedded MPI of all tests."""
    software = site.project.work / "software"
    software.mkdir(parents=True)
    (software / "_shared").symlink_to(embedded_bin.parents[1])


@pytest.fixture
def tiny_kernels(site, monkeypatch):
    """In place of src/kernels: quick to build, and free to edit."""
    site.write("kernels/CMakeLists.txt", TINY_PROJECT)
    source = site.write("kernels/hello.c", TINY_HELLO)
    monkeypatch.setattr(kernels, "KERNEL_SOURCES", source.parent)
    return source


@pytest.fixture
def require():
    def skip_without(*programs):
        if absent := [program for program in programs if not shutil.which(program)]:
            pytest.skip(f"needs {', '.join(absent)}")

    return skip_without
