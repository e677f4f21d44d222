"""Rows of the history that must refer to others. One that refers to nothing is damaged."""

_NO_SUCH_CHANGE = "change NOT IN (SELECT id FROM changes)"

# The warning of a change that has lost a step.
INCOMPLETE = "A part of this change was damaged in the history, so it cannot be undone as a whole"

# Conditions on a row of `changes`.
UNDOES_NOTHING = """changes.undoes IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM changes earlier WHERE earlier.id = changes.undoes AND earlier.id < changes.id)"""
LACKS_A_PART = f"""NOT instr(changes.warnings, '{INCOMPLETE}') AND EXISTS (
    SELECT 1 FROM revisions v WHERE v.change = changes.id
    AND NOT EXISTS (SELECT 1 FROM parts p WHERE p.change = v.change AND p.store = v.store))"""
# A condition on a row of `parts`.
_HAS_NO_STEPS = "(change, store) NOT IN (SELECT change, store FROM revisions WHERE change IS NOT NULL)"

# Each gives a table, what is damaged in a row of it, and the condition that finds such rows.
BROKEN_REFERENCES = (
    ("changes", "undoes", UNDOES_NOTHING),
    ("changes", "parts", LACKS_A_PART),
    ("parts", "change", _NO_SUCH_CHANGE),
    ("parts", "store", _HAS_NO_STEPS),
    ("revisions", "change", f"change IS NOT NULL AND {_NO_SUCH_CHANGE}"),
    ("annotation_steps", "change", _NO_SUCH_CHANGE),
    ("watches", "change", _NO_SUCH_CHANGE),
)
