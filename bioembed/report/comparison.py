"""A comparison as a table, as Markdown for a pull request, and as JUnit XML."""

from xml.etree import ElementTree

from bioembed._util.text import counted, markdown_text, terminal_text
from bioembed.regression.compare import Change, Comparison
from bioembed.report.tables import TextTable, markdown_table


def verdict(comparison: Comparison) -> str:
    data = f"{comparison.data}{' (SIMULATED)' * comparison.simulated}"
    failing = {*comparison.faults, *(_whose(c) for c in comparison.changes if c.regressed)}
    if not failing:
        return f"Passed on {data}: no score fell by more than its tolerance."
    noun = "cell" if any(change.data for change in comparison.changes) else "embedder"
    return f"FAILED on {data}: {counted(len(failing), noun)} ({', '.join(sorted(failing))})."


def changes_table(comparison: Comparison) -> TextTable:
    lines = [
        [
            _whose(change),
            change.label,
            f"{change.baseline:z.3f}",
            f"{change.value:z.3f}",
            f"{change.value - change.baseline:+z.3f}",
            f"{change.tolerance:.3f} ({change.source})",
            _outcome(change),
        ]
        for change in comparison.changes
    ]
    lines += [[name, "", "", "", "", "", "NO SCORE"] for name in comparison.faults]
    header = ["embedder", "score", "baseline", "now", "change", "tolerance", "outcome"]
    return TextTable("Against the baseline", header, lines)


def remarks(comparison: Comparison) -> list[str]:
    return [*(f"{name} {fault}." for name, fault in comparison.faults.items()), *comparison.notes]


def as_markdown(comparison: Comparison) -> str:
    points = "\n".join(f"- {markdown_text(remark)}" for remark in remarks(comparison))
    title = f"### {markdown_text(verdict(comparison))}"
    return (
        "\n\n".join(filter(None, [title, markdown_table(changes_table(comparison)), points])) + "\n"
    )


def as_junit(comparison: Comparison) -> str:
    """A test case for each score, and one for each embedder that has none."""
    cases = [
        (_whose(change), change.label, _sentence(change), change.regressed)
        for change in comparison.changes
    ]
    cases += [(name, "runs", f"{name} {fault}", True) for name, fault in comparison.faults.items()]
    counts = {"tests": str(len(cases)), "failures": str(sum(c[3] for c in cases)), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=terminal_text(comparison.data))
    for embedder, name, text, failed in cases:
        case = ElementTree.SubElement(
            suite, "testcase", classname=terminal_text(embedder), name=name
        )
        attributes = {"message": terminal_text(text)} if failed else {}
        detail = ElementTree.SubElement(case, "failure" if failed else "system-out", attributes)
        detail.text = terminal_text(text)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _whose(change: Change) -> str:
    return f"{change.data}/{change.embedder}" if change.data else change.embedder


def _outcome(change: Change) -> str:
    if change.regressed:
        return "REGRESSION"
    return "better" if change.value > change.baseline + change.tolerance else "ok"


def _sentence(change: Change) -> str:
    return (
        f"{change.label} went from {change.baseline:.3f} to {change.value:.3f}, "
        f"and may fall by {change.tolerance:.3f}"
    )
