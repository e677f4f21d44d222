"""The keys of each JSON object, with their types."""

from datetime import datetime


def has(value, /, **types):
    assert {key: value[key] for key, wanted in types.items() if not isinstance(value[key], wanted)} == {}
    return value


def is_time(text):
    assert datetime.fromisoformat(text).utcoffset() is not None


def record(value):
    has(value, id=str, kind=str, format=str, store=str, collection=str, title=str, text=str, fields=dict)
    has(value, time=str | None, user=str | None, role=str | None)
    if value["time"]:
        is_time(value["time"])
    return value


def store(value):
    has(value, store=str, format=str, records=int, warnings=list, sources=list)
    return has(value, problem=str | None, read_only=str | None)


def step(value):
    assert value["action"] in ("added", "edited", "deleted", "read")
    for side in filter(None, (value["before"], value["after"])):
        record(side)
    return value


def change(value):
    has(value, id=int, origin=str, summary=str, undone=bool, undoes=int | None, warnings=list, steps=list)
    is_time(value["time"])
    for each in value["steps"]:
        step(each)
    return value


def entry(value):
    is_time(value["time"])
    assert value["by"] in ("user", "undo", "re-apply", "agent tool", "schedule", "other")
    return step(has(value, entry=int, change=int | None, store=str))


def overwritten(value):
    assert value["status"] in ("waiting", "reapplied", "asking")
    if value["wanted"]:
        record(value["wanted"])
    return has(value, id=str, store=str, action=str, message=str, change=int)


def preview(value):
    assert value["records"]
    for each in value["records"]:
        has(each, id=str, label=str, fate=str, reason=str)
    return has(value, text=str, size=int, budget=int | None, notes=list, settings=dict)


def insights(value):
    statements = [each for section in value["sections"].values() for each in section]
    assert statements
    assert value["constraints"]
    for each in (*statements, *value["constraints"]):
        has(each, text=str, count=int, records=list)
    return has(value, user=str, basis=str, text=str)


def summary(value):
    return has(value, text=str, method=str, replaces=list)


def finding(value):
    return has(value, check=str, store=str, records=list, reason=str, key=str, fix=str | None)


def settings(value):
    has(value["model"], url=str, model=str, timeout=int | float)
    return has(value, keep_mb=int | float, expiry_days=int, never_reapplied=list, expire=list, weekly_insights=list)
