"""The works that a paragraph of methods rests on, as lines of text and as BibTeX."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from bioembed._util.text import terminal_text


@dataclass(frozen=True)
class Work:
    """`text` is the line in a list of references. The rest is its BibTeX entry."""

    text: str
    key: str
    kind: str
    fields: Mapping[str, str]


def _work(key: str, kind: str, authors: str, year: int, title: str, **where: str) -> Work:
    """`authors` is as BibTeX writes it: `Family, Given and Family, Given`."""
    *others, last = (name.partition(",")[0] for name in authors.split(" and "))
    names = f"{', '.join(others)} and {last}" if others else last
    place = " ".join(value for name, value in where.items() if name != "pages")
    pages = f":{where['pages'].replace('--', '-')}" if "pages" in where else ""
    fields = {"author": authors, "title": title, "year": str(year), **where}
    return Work(f"{names} ({year}), {title}, {place}{pages}", key, kind, fields)


UMAP = _work(
    *("mcinnes2018umap", "misc", "McInnes, L. and Healy, J. and Melville, J.", 2018),
    "UMAP: Uniform Manifold Approximation and Projection for Dimension Reduction",
    howpublished="arXiv:1802.03426",
)
HDBSCAN = _work(
    *("mcinnes2017hdbscan", "article", "McInnes, L. and Healy, J. and Astels, S.", 2017),
    "hdbscan: Hierarchical density based clustering",
    journal="Journal of Open Source Software",
    volume="2",
    pages="205",
)
TSNE = _work(
    *("vandermaaten2008tsne", "article", "van der Maaten, L. and Hinton, G.", 2008),
    "Visualizing Data using t-SNE",
    journal="Journal of Machine Learning Research",
    volume="9",
    pages="2579--2605",
)
GOOD = _work(
    *("good1953population", "article", "Good, I. J.", 1953),
    "The population frequencies of species and the estimation of population parameters",
    journal="Biometrika",
    volume="40",
    pages="237--264",
)
INEXT = _work(
    *("hsieh2025inext", "manual", "Hsieh, T. C. and Ma, K. H. and Chao, A.", 2025),
    "iNEXT: Interpolation and Extrapolation for Species Diversity",
    note="R package version 3.0.2",
)
MANTEL = _work(
    *("mantel1967detection", "article", "Mantel, N.", 1967),
    "The detection of disease clustering and a generalized regression approach",
    journal="Cancer Research",
    volume="27",
    pages="209--220",
)
RAVEN = _work(
    *("charif2010raven", "manual", "Charif, R. A. and Waack, A. M. and Strickman, L. M.", 2010),
    "Raven Pro 1.4 User's Manual",
    organization="Cornell Lab of Ornithology",
)
COHEN = _work(
    *("cohen1960coefficient", "article", "Cohen, J.", 1960),
    "A coefficient of agreement for nominal scales",
    journal="Educational and Psychological Measurement",
    volume="20",
    pages="37--46",
)
WILSON = _work(
    *("wilson1927probable", "article", "Wilson, E. B.", 1927),
    "Probable inference, the law of succession, and statistical inference",
    journal="Journal of the American Statistical Association",
    volume="22",
    pages="209--212",
)
PERMANOVA = _work(
    *("anderson2001new", "article", "Anderson, M. J.", 2001),
    "A new method for non-parametric multivariate analysis of variance",
    journal="Austral Ecology",
    volume="26",
    pages="32--46",
)
PERMDISP = _work(
    *("anderson2006distance", "article", "Anderson, M. J.", 2006),
    "Distance-based tests for homogeneity of multivariate dispersions",
    journal="Biometrics",
    volume="62",
    pages="245--253",
)
PDFA = _work(
    *("mundry2007discriminant", "article", "Mundry, R. and Sommer, C.", 2007),
    "Discriminant function analysis with nonindependent data: consequences and an alternative",
    journal="Animal Behaviour",
    volume="74",
    pages="965--976",
)
FDR = _work(
    *("benjamini1995controlling", "article", "Benjamini, Y. and Hochberg, Y.", 1995),
    "Controlling the false discovery rate: a practical and powerful approach to multiple testing",
    journal="Journal of the Royal Statistical Society B",
    volume="57",
    pages="289--300",
)

_KNOWN = {
    work.text: work
    for work in (
        *(UMAP, HDBSCAN, TSNE, GOOD, INEXT, MANTEL, RAVEN, COHEN, WILSON),
        *(PERMANOVA, PERMDISP, PDFA, FDR),
    )
}
_AUTHORS_YEAR_TITLE = re.compile(r"(?P<author>[^()]+) \((?P<year>\d{4})\)[.,] (?P<title>.+?)\.?")
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_"},
    **{"{": r"\textbraceleft{}", "}": r"\textbraceright{}", "\\": r"\textbackslash{}"},
    **{"~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
}


def bibtex(citations: Iterable[str]) -> str:
    """A plugin gives its citation as free text, and nothing is added to what that says."""
    works = (_KNOWN.get(text) or _as_given(text, n) for n, text in enumerate(citations, 1))
    return "\n".join(map(_entry, works))


def _as_given(text: str, number: int) -> Work:
    line = " ".join(terminal_text(text).split())
    fields = {"note": line}
    if parts := _AUTHORS_YEAR_TITLE.fullmatch(line):
        authors = parts["author"].replace(" et al.", " and others")
        # With initials, commas part more than the authors.
        if "." not in authors:
            fields = {**parts.groupdict(), "author": re.sub(r", (and )?", " and ", authors)}
    first = re.sub(r"[^a-z]", "", line.partition(" ")[0].lower())
    return Work(text, f"{first or 'work'}{fields.get('year', '')}-{number}", "misc", fields)


def _entry(work: Work) -> str:
    lines = []
    for name, value in work.fields.items():
        safe = value.translate(str.maketrans(_LATEX))
        # A second pair of braces keeps a title's capitals.
        lines.append(f"  {name} = {{{f'{{{safe}}}' if name == 'title' else safe}}},\n")
    return f"@{work.kind}{{{work.key},\n{''.join(lines)}}}\n"
