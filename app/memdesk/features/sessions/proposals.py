"""Facts worth remembering, extracted from a conversation by rules. The rules know English only."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from memdesk.features.sessions.messages import Cited, date_of, spoken_text
from memdesk.features.sessions.standing_alone import bare, stands_alone
from memdesk.model.progress import Progress, Report
from memdesk.model.records import Part, Record
from memdesk.model.summaries import Proposal, Proposals, left_out
from memdesk.text.sentences import sentences

UNIT = r"%|°|[mkMGµμn]?(?:eV|Pa|Hz|mol|[gmsKVAWJLM])\b|h\b|min\b|Å|mAh|ppm"
MEASURE = re.compile(rf"\d ?(?:{UNIT})|[=:] ?[-−]?\d|\d\.\d")

_LIMITS = (
    "Without a model, Memdesk can only pick English sentences that make sense as they stand. That misses most facts."
)
NEEDS_CONTEXT = "that would make no sense away from the conversation"
# Code, tables, quotations, and what a program has put between tags. Markup inside a sentence is a part of it.
_NOT_PROSE = re.compile(
    r"^ *```.*?(?:^ *```|\Z)|^ *[|>][^\n]*|<(?!(?:[biu]|em|strong|sub|sup|code)>)([\w-]+)>.*?</\1>",
    re.DOTALL | re.MULTILINE,
)
_ORDER = re.compile(
    r"(?:please )?(?:remember(?: that\b|[:,]| to\b)|keep in mind|from now on|in future"
    r"|(?:always|never) (?!mind\b|been\b|had\b|a\b|\w+(?:ed|ing|ful)\b|good\b|great\b|nice\b|happy\b|glad\b))",
    re.IGNORECASE,
)
_RELATIVE_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|recently|lately|currently|just|ago|soon|now"
    r"|(?:last|next|this|past) (?:week|weekend|month|year|night|morning|evening|spring|summer|autumn|fall|winter"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day))\b",
    re.IGNORECASE,
)
# The speaker is the subject, perhaps after a short phrase such as "Last week" or "For relaxations,".
_OF_ONESELF = re.compile(
    r"(?:(?:last|next|this|in|on|at|for|since|yesterday|today|recently|lately|currently|now)\b(?: [\w-]+){0,3},? )?"
    r"(?:I|we|my|our)\b",
    re.IGNORECASE,
)
# Who they are, what they have or work on, and what they prefer or have decided.
_LASTING = re.compile(
    r"\b(?:I|we)(?:'m|'re|'ve| am| are| have| do| don't| do not)?(?: been| \w+ly| also| just| still)* "
    r"(?:always|never|prefer|use|using|avoid|like|love|enjoy|dislike|hate|own|live|living|moved|work|working|study"
    r"|studying|teach|speak|run|running|screening|analy[sz]ing|building|writing|learning|planning|decided|chose"
    r"|switched|started|joined|bought|allergic|based|(?:have|got) (?:an?|two|three|four|\d+))\b"
    r"|\bI(?:'m| am) an? (?!bit|little)|\b(?:my|our) [\w' -]{1,30} (?:is|are|has|have)\b",
    re.IGNORECASE,
)
# A formula, a sample's code, an acronym, or a capitalised word inside the sentence.
_NAME = re.compile(r"\b[A-Z][A-Za-z]*[\dA-Z₀-₉]|(?<=[a-z] )(?!I\b)[A-Z][a-z]+")
_VALUE = re.compile(rf"\S+ ?[=≈] ?\S+|\d ?(?:{UNIT})\S*|\([^()]*\)")
_STATES = re.compile(r"\b(?:is|are|was|were|has|have|had|gives?|gave|shows?|showed|reads?|reache[sd]|melts?)\b|[=≈]")
_DOUBT = re.compile(r"\b(?:if|maybe|perhaps|might|would|could|suppose|let me|let's|I'll|I will)\b", re.IGNORECASE)


def extracted(session: Sequence[Record], report: Report) -> Proposals:
    """The user's standing orders, what they say of themselves, and values that are measured for something named."""
    found, without_context = list[Proposal](), 0
    for done, message in enumerate(session):
        if done % 500 == 0:
            report(Progress("Reading the session", done, len(session)))
        facts = [_standing_alone(sentence, message) for sentence in _candidates(message)]
        without_context += facts.count(None)
        if any(facts):
            cited, source = Cited(message), f"extracted from the {message.role}'s words, without a model"
            found += [cited.proposal(fact, source) for fact in facts if fact]
    return Proposals(found, (_LIMITS, *left_out(without_context, "sentence", NEEDS_CONTEXT)))


def _candidates(message: Record) -> Iterator[str]:
    if message.part is not Part.PLAIN or message.role not in ("user", "assistant"):
        return
    for sentence in sentences(_NOT_PROSE.sub("\n", spoken_text(message))):
        if not 12 < len(sentence) < 400 or re.search(r"\?\W*$|[？:]$", sentence):
            continue
        is_measured = MEASURE.search(sentence) and _STATES.search(sentence) and not _DOUBT.search(sentence)
        if is_measured or (message.role == "user" and _is_personal(sentence)):
            yield sentence


def _is_personal(sentence: str) -> bool:
    plain = bare(sentence).replace("’", "'")
    if _ORDER.match(sentence) or _ORDER.match(plain):
        return True
    if not _OF_ONESELF.match(plain) or _DOUBT.search(plain):
        return False
    return bool(_LASTING.search(plain) or (_RELATIVE_TIME.search(plain) and _NAME.search(plain)))


def _standing_alone(sentence: str, message: Record) -> str | None:
    """The sentence as a fact, or None if it needs its conversation. "Last week" is given the date that it needs."""
    text = bare(sentence)
    names_its_subject = (message.role == "user" and _is_personal(sentence)) or _NAME.search(_VALUE.sub("", text))
    if not names_its_subject or not stands_alone(text):
        return None
    if not _RELATIVE_TIME.search(text):
        return text
    return f"{text} (Said on {date}.)" if (date := date_of(message)) else None
