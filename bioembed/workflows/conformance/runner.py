"""Run a check and turn whatever happens into a result."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from bioembed.errors import InputError, UnavailableError, describe_error
from bioembed.workflows.conformance.checks import CHECKS, Fault, NotApplicable
from bioembed.workflows.conformance.subject import Subject

log = logging.getLogger("bioembed")


@dataclass(frozen=True)
class CheckResult:
    """`message` says why a check failed or was skipped. `error` is what the plugin raised."""

    name: str
    status: Literal["passed", "failed", "skipped"]
    message: str = ""
    error: BaseException | None = field(default=None, repr=False, compare=False)


def attempt(name: str, check: Callable[[], object]) -> CheckResult:
    try:
        check()
    except NotApplicable as reason:
        return CheckResult(name, "skipped", str(reason))
    except Fault as fault:
        return CheckResult(name, "failed", str(fault), fault.__cause__)
    except (Exception, SystemExit) as error:
        log.debug("The traceback:", exc_info=True)
        return CheckResult(name, "failed", describe_error(error), error)
    return CheckResult(name, "passed")


class Checker:
    """Runs each check once, after those that it needs, so that one fault is reported once."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._results: dict[str, CheckResult] = {}

    def result(self, name: str) -> CheckResult:
        if name not in self._results:
            self._results[name] = self._run(name)
        return self._results[name]

    def _run(self, name: str) -> CheckResult:
        check = CHECKS[name]
        if failed := self._failure_before(name):
            return CheckResult(name, "skipped", f"{failed} must pass first")
        self._subject.check_arguments()
        result = attempt(name, lambda: check.run(self._subject))
        if name == "loading" and isinstance(result.error, InputError | UnavailableError):
            raise result.error  # the options or this machine are at fault, not the embedder
        return result

    def _failure_before(self, name: str) -> str | None:
        needed = CHECKS[name].needs
        if needed is None:
            return None
        return needed if self.result(needed).status == "failed" else self._failure_before(needed)
