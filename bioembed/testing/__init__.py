"""Conformance checks that any author can run on an embedder. The names here are public API."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from bioembed.core.embedder import EmbedderLike
from bioembed.core.species import Species
from bioembed.workflows.conformance.checks import CHECKS
from bioembed.workflows.conformance.runner import Checker, CheckResult
from bioembed.workflows.conformance.subject import Subject

__all__ = ["CheckResult", "check_embedder", "parametrize_with_checks"]


def check_embedder(
    embedder: EmbedderLike,
    *,
    species: str | Species = "generic",
    options: Mapping[str, object] | None = None,
    device: str = "cpu",
) -> list[CheckResult]:
    """Run every check on synthetic clips. A learner without `weights` is trained on some first.

    A fault of the embedder is a failed result. Bad arguments raise `InputError`, and missing
    weights or packages `UnavailableError`.
    """
    checker = Checker(Subject(embedder, species, options or {}, device))
    return [checker.result(name) for name in CHECKS]


def parametrize_with_checks(
    embedder: EmbedderLike,
    *,
    species: str | Species = "generic",
    options: Mapping[str, object] | None = None,
    device: str = "cpu",
) -> Callable[[Callable[..., Any]], Any]:
    """Make one pytest test of each check. Nothing is loaded until the first of them runs.

    @parametrize_with_checks("my-embedder")
    def test_conformance(check):
        check()
    """
    import pytest

    checker = Checker(Subject(embedder, species, options or {}, device))

    def run(name: str) -> None:
        result = checker.result(name)
        if result.status == "skipped":
            pytest.skip(result.message)
        if result.status == "failed":
            raise AssertionError(f"{name}: {result.message}") from result.error

    return pytest.mark.parametrize("check", [partial(run, name) for name in CHECKS], ids=[*CHECKS])
