"""Whether an English sentence makes sense away from its conversation. In doubt, it does not."""

from __future__ import annotations

import re

from memdesk.text.sentences import terms

# Words that point at something said elsewhere, or at the listener.
_POINTERS = re.compile(
    r"\b(?:its?|itself|they|them|their|theirs|he|she|him|his|her|hers|these|those|such|same|former|latter|else|other"
    r"|others|another|both|either|neither|too|again|instead|here|you|your|yours|y'all|mine|ours|ones|one(?! \w)"
    r"|(?:a|the|my|our|new|last|first) one|(?:above|below)(?! [\d−-])|there(?! (?:is|are|was|were)\b|'s)"
    r"|this(?! (?:week|weekend|month|year|morning|evening|spring|summer|autumn|fall|winter)\b)"
    r"|that(?! (?:the|an?|i|we|my|our)\b))\b|\b'em\b",
    re.IGNORECASE,
)
_OPENS_WITH_POINTER = re.compile(r"(?:its?|they|their|he|she|his|her|this|that|these|those)\b", re.IGNORECASE)
# A sentence that leaves its last words to be understood, as "I would love to" does, or that speaks of the talk itself.
_INCOMPLETE = re.compile(
    r"\b(?:to|some|any|few|so|do|did|am|is|are|will|can)\W*$|\bwe (?:last |just )?(?:spoke|talked|chatted|discussed)\b",
    re.IGNORECASE,
)
# The speaker reacts to the other, and states nothing that lasts.
_REACTION = re.compile(
    r"\b(?:i|we)(?:'m|'re|'d| am| are| feel| do| don't)?(?: [\w%]+){0,2}? "
    r"(?:agree|disagree|appreciate|hope|guess|bet|wish|wonder|see|understand|know|mean|glad|happy|sorry|sure|proud"
    r"|grateful|thankful|lucky|excited|thrilled|stoked|curious|wait|believe)\b|\bthank",
    re.IGNORECASE,
)
# Words before the statement that only keep the talk going.
_LEAD_IN = re.compile(
    r"^(?:(?:and|but|so|also|plus|oh|well|yes|yeah|yep|yup|no|nope|ok|okay|sure|hey|hi|wow|anyway|anyways|actually"
    r"|btw|fyi|by the way|guess what|(?:please )?(?:remember|note|keep in mind)(?: that|(?=[:,])))\b[\s,:!–—-]+)+",
    re.IGNORECASE,
)


def bare(sentence: str) -> str:
    """The sentence without its lead-in, such as "Oh, and" or "Remember that"."""
    return _LEAD_IN.sub("", sentence)


def stands_alone(sentence: str) -> bool:
    plain = sentence.replace("’", "'")
    has_subject = sum(" " not in term for term in terms(plain)) >= 1
    return has_subject and not any(pattern.search(plain) for pattern in (_POINTERS, _INCOMPLETE, _REACTION))


def plainly_needs_context(sentence: str) -> bool:
    """A milder test for a model's sentences, in which a later "it" mostly has its noun in the same sentence."""
    plain = bare(sentence.replace("’", "'"))
    return bool(_OPENS_WITH_POINTER.match(plain) or _REACTION.match(plain))
