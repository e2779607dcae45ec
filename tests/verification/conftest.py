"""Fixtures that share one verifier, and so its workers, among all tests."""

import pytest

import clport
from clport.targets import discovery
from clport.verification.verifier import Job, Verifier
from tests.support.drivers import report_missing_dependency


@pytest.fixture(scope="package")
def device():
    """Gives back a selector, once it is sure that this machine has such a device."""

    def needing(selector):
        if not discovery.find_matching_indices(
            [device.info for device in discovery.list_devices()], selector
        ):
            report_missing_dependency(f"a device that matches {selector!r}")
        return selector

    return needing


@pytest.fixture(scope="package")
def verifier():
    with Verifier(seconds=8) as shared:
        yield shared


@pytest.fixture(scope="package")
def verdicts(verifier):
    """From a source or a translation to its kernels' results, by name."""

    def run(source, target="cl1.2", launches=None, **options):
        translation = clport.translate(source, target, **options) if isinstance(source, str) else source
        (file,) = verifier.verify([Job(translation, launches or {})])
        return {kernel.name: kernel for kernel in file.kernels}

    return run
