"""What sets the results that worked out apart from the others."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from memdesk.features.insights.contrasts import LEVEL, Contrast, follows_from, search, tells_the_outcome
from memdesk.features.insights.outcomes import is_named_like_outcome, verdicts_of
from memdesk.features.insights.traits import Field, elements_field, items_field, property_fields, property_values
from memdesk.model.counts import first_few
from memdesk.model.insights import Pattern, Section
from memdesk.model.records import Record
from memdesk.model.values import shown

_MOST_PATTERNS = 8
_MOST_NAMED = 6
_MAY_DEFINE = "; this field matches the outcome so closely that it may define it"
# Statements, and the notes on them.
_Found = tuple[list[Pattern], list[str]]


def patterns_section(discoveries: Sequence[Record], episodes: Sequence[Record]) -> Section:
    statements, notes = _discovery_patterns(discoveries)
    of_tools, notes_on_tools = _tool_patterns(episodes)
    return Section("Successful Discovery Patterns", [*statements, *of_tools], [*notes, *notes_on_tools])


def _discovery_patterns(discoveries: Sequence[Record]) -> _Found:
    if not discoveries:
        return [], ["There are no discoveries to compare."]
    read = list(map(property_values, discoveries))
    judged = [each for each in zip(discoveries, read, verdicts_of(read), strict=True) if each[2]]
    if not judged:
        return [], [
            "No discovery says whether it succeeded, so there is nothing to contrast. "
            "A field such as stable, success or validation_status would say so."
        ]
    records = [record for record, _, _ in judged]
    succeeded = [all(said.values()) for _, _, said in judged]  # one failure outweighs any success
    defining = sorted({name for _, _, said in judged for name in said})
    notes = [f"{sum(succeeded):,} of {len(judged):,} discoveries with an outcome succeeded, by {_named(defining)}."]
    if len(judged) < len(discoveries):
        notes.append(f"Left out, for want of an outcome: {len(discoveries) - len(judged):,}.")
    properties = [field for field in property_fields([values for _, values, _ in judged]) if field.name not in defining]
    fields = [field for field in properties if not is_named_like_outcome(field.name, defining)]
    statements, on_search = _patterns("discoveries", records, succeeded, [elements_field(records), *fields])
    if restating := [field.name for field in properties if is_named_like_outcome(field.name, defining)]:
        on_search.append(f"Not compared, as another way of stating the outcome: {_named(restating)}.")
    if unconverted := [f"{field.unconverted:,} of {field.name}" for field in fields if field.unconverted]:
        on_search.append(f"Values left out, since their unit cannot be converted: {_named(unconverted)}.")
    return statements, [" ".join(notes), " ".join(on_search)]


def _tool_patterns(episodes: Sequence[Record]) -> _Found:
    runs = [
        episode
        for episode in episodes
        if episode.fields.get("outcome") in ("success", "failure", "partial")
        and isinstance(episode.fields.get("tools_used"), list)
    ]
    if not runs:
        return [], []
    succeeded = [run.fields["outcome"] == "success" for run in runs]
    tools = {number: map(shown, run.fields["tools_used"]) for number, run in enumerate(runs)}
    statements, notes = _patterns("runs", runs, succeeded, [items_field("tools", tools, "use {}")])
    return statements, [" ".join([f"{sum(succeeded):,} of {len(runs):,} judged runs succeeded.", *notes])]


def _patterns(noun: str, records: Sequence[Record], succeeded: Sequence[bool], fields: Iterable[Field]) -> _Found:
    if len(set(succeeded)) == 1:
        return [], [f"There is no contrast: {'all' if succeeded[0] else 'none'} of the {noun} succeeded."]
    contrasts, tried = search(fields, succeeded)
    if not tried:
        return [], [f"No pattern: the {noun} are too few, or too much alike, for a difference to be more than chance."]
    if not contrasts:
        return [], [f"No pattern: of {tried:,} comparisons, none sets the successful {noun} apart beyond chance."]
    kept: list[Contrast] = []
    defining: dict[str, Contrast] = {}
    following, weaker = [], 0
    for contrast in contrasts:
        # Every other difference would follow from one that is the outcome, so such a one is kept apart.
        if tells_the_outcome(contrast, succeeded):
            defining.setdefault(contrast.field.name, contrast)
        elif len(kept) == _MOST_PATTERNS:
            weaker += 1
        elif any(follows_from(contrast, stronger, succeeded) for stronger in kept):
            following.append(contrast.field.name)
        else:
            kept.append(contrast)
    statements = [_stated(contrast, noun, records, succeeded) for contrast in kept]
    statements += [_stated(contrast, noun, records, succeeded, _MAY_DEFINE) for contrast in defining.values()]
    notes = [f"Each passes Fisher's exact test at p < {LEVEL}, adjusted for {tried:,} comparisons. None shows a cause."]
    stated = {contrast.field.name for contrast in kept if contrast.field.is_single_valued}
    if following := [name for name in following if name not in stated]:
        notes.append(f"Differences that may follow from those above: in {_named(list(dict.fromkeys(following)))}.")
    if weaker := weaker + len(statements[_MOST_PATTERNS:]):
        notes.append(f"Further differences that are not shown: {weaker:,}.")
    return statements[:_MOST_PATTERNS], notes


def _stated(
    contrast: Contrast, noun: str, records: Sequence[Record], succeeded: Sequence[bool], caveat: str = ""
) -> Pattern:
    """Its records are those that have the trait, the successful first."""
    counts = contrast.counts
    of_successful, of_others = counts.shares
    text = (
        f"Successful {noun} {'more' if counts.is_commoner_in_successful else 'less'} often {contrast.wording}: "
        f"{counts.successful_with:,} of {counts.successful:,} ({of_successful:.0%}), "
        f"against {counts.others_with:,} of {counts.others:,} others ({of_others:.0%}); "
        f"adjusted p {'< 0.001' if contrast.p < 0.001 else f'= {contrast.p:.3f}'}"
    )
    if lacking := len(records) - len(contrast.known):
        text += f"; no usable value in {lacking:,} more"
    holders = sorted(contrast.holders, key=lambda number: (not succeeded[number], number))
    return Pattern(text + caveat, tuple(records[n].id for n in holders), contrast.wording, of_successful, of_others)


def _named(names: Sequence[str]) -> str:
    return first_few(names, _MOST_NAMED)
