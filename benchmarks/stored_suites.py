"""Suites as the repository keeps them: small, a line for each row, and with no machine's paths."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from bioembed import Results, SuiteResults
from bioembed._util.files import write_text


def store(suite: SuiteResults, path: Path) -> None:
    sets = {
        name: replace(each, results=each.results and _bare(each.results))
        for name, each in suite.sets.items()
    }
    content = _plain(replace(suite, sets=sets).to_dict())
    del content["standings"]
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    path.parent.mkdir(exist_ok=True)
    write_text(path, re.sub(r'(\{"embedder":"[^"]*","status"|"best":)', r"\n\1", text) + "\n")


def _bare(results: Results) -> Results:
    rows = tuple(replace(row, versus_best={}) for row in results.rows)
    return replace(results, rows=rows, skipped=())


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, str) and os.path.isabs(value):
        return Path(value).name
    return round(value, 5) if isinstance(value, float) and abs(value) > 1e-3 else value
