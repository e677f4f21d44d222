"""Simple LaTeX in Markdown: subscripts, superscripts, fractions, Greek letters and the common signs.

A formula with anything else stays as it was typed.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element, SubElement

from markdown.inlinepatterns import InlineProcessor
from markdown.util import AtomicString

# A single dollar sign hugs its formula, and no digit follows the second: "$5 and $10" is money.
_FORMULA = (
    r"\$\$(.{1,500}?)\$\$|\\\[(.{1,500}?)\\\]|\\\((.{1,500}?)\\\)"
    r"|(?<![\\$])\$([^\s$](?:[^$\n]{0,300}?[^\s$\\])?)\$(?![\d$])"
)
_TOKEN = re.compile(r"\\[A-Za-z]+ ?|\\.|.", re.DOTALL)
_SIGNS = {
    "times": "×",
    "cdot": "·",
    "pm": "±",
    "mp": "∓",
    "div": "÷",
    "approx": "≈",
    "sim": "∼",
    "simeq": "≃",
    "le": "≤",
    "leq": "≤",
    "ge": "≥",
    "geq": "≥",
    "ne": "≠",
    "neq": "≠",
    "ll": "≪",
    "gg": "≫",
    "propto": "∝",
    "to": "→",
    "rightarrow": "→",
    "leftarrow": "←",
    "Rightarrow": "⇒",
    "leftrightarrow": "↔",
    "equiv": "≡",
    "rightleftharpoons": "⇌",
    "infty": "∞",
    "partial": "∂",
    "nabla": "∇",
    "sum": "∑",
    "prod": "∏",
    "int": "∫",
    "circ": "°",
    "degree": "°",
    "AA": "Å",
    "hbar": "ℏ",
    "in": "∈",
    "dots": "…",
    "ldots": "…",
    "cdots": "⋯",
    "langle": "⟨",
    "rangle": "⟩",
    "lambda": "λ",
    "Lambda": "Λ",
    "varepsilon": "ε",
    "varphi": "φ",
    **dict.fromkeys((",", ";", ":", " ", "quad", "qquad"), " "),
    **dict.fromkeys(("left", "right", "!", "displaystyle"), ""),
    **{name: name for name in ("%", "$", "&", "#", "_", "{", "}")},
    **{name: f"{name} " for name in ("log", "ln", "exp", "sin", "cos", "tan", "min", "max")},
}
_FRACTION = "fraction"  # a tag only until its neighbours are known
_BETWEEN_TERMS = "=≈≃≠<>≤≥+−,"
_AS_THEY_ARE = ("text", "mathrm", "textrm", "mathbf", "textbf", "mathit", "operatorname")
_ACCENTS = {"bar": "\u0304", "overline": "\u0304", "hat": "\u0302", "tilde": "\u0303", "vec": "\u20d7", "dot": "\u0307"}


class Formulas(InlineProcessor):
    def __init__(self) -> None:
        super().__init__(_FORMULA)

    def handleMatch(self, m: re.Match[str], data: str) -> tuple[Element | str, int, int] | tuple[None, None, None]:  # type: ignore[override]
        source = next(group for group in m.groups() if group).strip()
        # Between escaped brackets or two prices there are mostly plain words.
        if not (re.search(r"[\\^_=]", source) or (len(source) == 1 and source.isalpha())) or "\x02" in source:
            return None, None, None
        if m[4] and m[4][0].isalpha() and re.match(r"[A-Za-z{(]", data[m.end() : m.end() + 1]):
            return None, None, None  # two variables of a shell, as in $run_dir/$name
        formula = Element("span")
        try:
            _read(iter(_TOKEN.findall(" ".join(source.split()))), formula, until=None)
            _bracket_fractions(formula)
        except (ValueError, StopIteration):
            formula = Element("span")
            formula.text = AtomicString(m[0])
        return formula, m.start(), m.end()


def _read(tokens: Iterator[str], into: Element, until: str | None) -> None:
    """Raises ValueError for what is not simple."""
    for token in tokens:
        if token == until:
            return
        _read_one(token, tokens, into)
    if until:
        raise ValueError("a brace is not closed")


def _read_one(token: str, tokens: Iterator[str], into: Element) -> None:
    name = token[1:].rstrip() or token[1:] if token[0] == "\\" else ""
    if token == "{":
        _read(tokens, into, until="}")
    elif token in ("_", "^"):
        _read_one(next(tokens), tokens, script := SubElement(into, "sub" if token == "_" else "sup"))
        if script.text == "°":
            script.tag = "span"
    elif name in _AS_THEY_ARE:
        _read_one(next(tokens), tokens, into)
    elif name in _ACCENTS:
        _read_one(next(tokens), tokens, into)
        _write(into, _ACCENTS[name])
    elif name in ("frac", "dfrac", "tfrac"):
        _read_bracketed(tokens, fraction := SubElement(into, _FRACTION))
        _write(fraction, "/")
        _read_bracketed(tokens, fraction)
    elif name == "sqrt":
        _write(into, "√")
        _read_bracketed(tokens, into, always=True)
    elif name:
        sign = _sign(name)
        keeps_space = token.endswith(" ") and not sign[-1:].isalpha()  # after a letter, the space only ends the name
        _write(into, f"{sign} " if keeps_space else sign)
    elif token == "}":
        raise ValueError("a brace is not opened")
    else:
        _write(into, {"-": "−", "~": "\xa0"}.get(token, token))


def _read_bracketed(tokens: Iterator[str], into: Element, *, always: bool = False) -> None:
    """On one line, only brackets show how far a part of a fraction or a root reaches."""
    if (token := next(tokens)) == "[":
        raise ValueError("only square roots are simple")
    _read_one(token, tokens, part := SubElement(into, "span"))
    level = (part.text or "") + "".join(inner.tail or "" for inner in part)
    if always or not re.fullmatch(r"[\d.]+|\w", level):
        _bracket(part)


def _bracket_fractions(formula: Element) -> None:
    """Beside a factor, a fraction needs brackets: 1/2x would read as the inverse of 2x."""
    for parent in list(formula.iter()):
        for number, child in enumerate(parent):
            if child.tag == _FRACTION:
                before = ((parent[number - 1].tail if number else parent.text) or "").strip()
                after = (child.tail or "").strip()
                starts_term = before[-1] in _BETWEEN_TERMS if before else number == 0
                ends_term = after[0] in _BETWEEN_TERMS if after else number == len(parent) - 1
                child.tag = "span"
                if not (starts_term and ends_term):
                    _bracket(child)


def _bracket(part: Element) -> None:
    part.text = AtomicString("(" + (part.text or ""))
    _write(part, ")")


def _sign(name: str) -> str:
    if name in _SIGNS:
        return _SIGNS[name]
    with suppress(KeyError):
        return unicodedata.lookup(f"GREEK {'CAPITAL' if name[0].isupper() else 'SMALL'} LETTER {name.upper()}")
    raise ValueError(f"{name} is not simple")


def _write(into: Element, text: str) -> None:
    if len(into):
        into[-1].tail = AtomicString((into[-1].tail or "") + text)
    else:
        into.text = AtomicString((into.text or "") + text)
