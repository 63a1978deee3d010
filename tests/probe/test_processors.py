import pytest
from archspec.cpu import TARGETS

from seatrial.system.probe.generations import flops_per_cycle, socket_bandwidth_gbs
from seatrial.system.probe.processor import Estimate, Processor, target_of


def intel(name, model, features):
    return Processor(name, vendor="GenuineIntel", family=6, model=model, flags=frozenset(TARGETS[features].features))


def amd(name, family, model, features):
    return Processor(
        name, vendor="AuthenticAMD", family=family, model=model, flags=frozenset(TARGETS[features].features)
    )


@pytest.mark.parametrize(
    ("processor", "flops", "is_guess"),
    [
        (intel("Xeon E5-2680 v3", 63, "haswell"), 16, False),
        (intel("Xeon(R) Gold 6148", 85, "skylake_avx512"), 32, False),
        (intel("Xeon(R) Gold 5118", 85, "skylake_avx512"), 16, False),
        (intel("Xeon(R) Gold 5222", 85, "cascadelake"), 32, False),
        (intel("Xeon(R) Silver 4214", 85, "cascadelake"), 16, False),
        (intel("Xeon Processor (Cascadelake)", 85, "cascadelake"), 32, True),
        (intel("Core(TM) i7-1165G7", 140, "icelake"), 16, True),
        (intel("XEON(R) PLATINUM 8592+", 207, "sapphirerapids"), 32, False),
        pytest.param(intel("Xeon(R) Gold 6148", 85, "broadwell"), 16, True, id="AVX-512 hidden"),
        pytest.param(intel("Xeon(R) 6780E", 175, "alderlake"), 16, True, id="unknown design"),
        (amd("EPYC 7601", 0x17, 1, "zen"), 8, False),
        (amd("EPYC 7742", 0x17, 0x31, "zen2"), 16, False),
        (amd("EPYC 9654", 0x19, 0x11, "zen4"), 16, False),
        (amd("EPYC 9755", 0x1A, 2, "zen5"), 32, False),
        (amd("Ryzen AI 9", 0x1A, 0x24, "zen5"), 32, True),
        pytest.param(amd("EPYC 9755", 0x1A, 2, "zen4"), 16, True, id="Zen 5 taken for Zen 4"),
        (Processor("A64FX", "aarch64"), 32, False),
        (Processor("Neoverse-N1", "aarch64"), 8, False),
        (Processor("POWER9 (raw), altivec supported", "ppc64le"), 8, False),
    ],
)
def test_flops_per_cycle(processor, flops, is_guess):
    assert flops_per_cycle(processor) == Estimate(flops, is_guess)


@pytest.mark.parametrize("processor", [Processor(), Processor("Kunpeng-920", "aarch64"), Processor("z15", "s390x")])
def test_unknown_processor_has_no_flops(processor):
    assert flops_per_cycle(processor) is None


def test_target_uses_no_feature_that_is_hidden():
    assert target_of(intel("Xeon", 143, "haswell")) == Estimate("haswell")


def test_target_without_flags_is_a_guess():
    processor = Processor(vendor="GenuineIntel", family=6, model=85, stepping=7)
    assert target_of(processor) == Estimate("cascadelake", is_guess=True)


@pytest.mark.parametrize(
    ("name", "gbs"),
    [
        ("Intel(R) Xeon(R) Platinum 8358", 204.8),
        ("AMD EPYC 9654 96-Core Processor", 460.8),
        ("AMD EPYC", None),
        ("AMD Ryzen 9 7950X", None),
        ("Intel(R) Xeon(R) CPU Max 9480", None),
    ],
)
def test_bandwidth_needs_a_known_server_generation(name, gbs):
    assert socket_bandwidth_gbs(Processor(name)) == gbs
