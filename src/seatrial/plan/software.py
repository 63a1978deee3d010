"""The software that a point needs."""

from seatrial.plan import profiling
from seatrial.plan.point import PlannedPoint
from seatrial.system.schema import Model
from seatrial.system.toolchain import Package

KERNELS = "seatrial-kernels"


class Software(Model):
    package: str
    """As spack.yaml and a toolchain's `packages` name it."""
    program: str
    """The executable's file name."""
    aliases: tuple[str, ...] = ()
    """Other names under which sites install it."""
    is_set: bool = False
    """The package has a program for each case or point. None stands for another, and a site may lack some."""
    obtain: str = ""
    """Where a site gets the package, for the message when it is absent."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.program, *self.aliases)


class Need(Model):
    software: Software
    variant: str = ""
    """The variant that asks for another build, if any."""
    build: Package | None = None

    @property
    def key(self) -> str:
        """Its name in the manifest."""
        package, program = self.software.package, self.software.program
        # Two packages may call their programs alike.
        name = program if package in (KERNELS, program) else f"{package}/{program}"
        return "@".join(filter(None, [name, self.variant]))


def kernel(name: str) -> Software:
    """One of the programs in src/kernels."""
    return Software(package=KERNELS, program=f"seatrial-{name}")


def is_own_library(preload: str) -> bool:
    """Those of src/kernels are built per toolchain, and the manifest lists them like programs."""
    return preload.startswith("seatrial-") and "/" not in preload


def preloads_of(planned: PlannedPoint) -> tuple[str, ...]:
    """The profile library comes first, so that it sees each call."""
    return (*[profiling.LIBRARY] * planned.point.profiled, *planned.variant.preload)


def needs_of(software: Software, planned: PlannedPoint) -> list[Need]:
    """The point's program, then the libraries that it preloads."""
    build = planned.variant.build
    if planned.executable:
        package = planned.package or software.package
        own = {"program": planned.executable, "aliases": planned.aliases, "package": package}
        software = software.model_copy(update=own)
    libraries = filter(is_own_library, preloads_of(planned))
    return [
        Need(software=software, variant=planned.point.variant if build else "", build=build),
        *(Need(software=Software(package=KERNELS, program=name)) for name in libraries),
    ]
