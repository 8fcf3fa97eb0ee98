"""Merge a new scan into a server's entry in tollgate.yaml, without loosening or dropping what a person wrote."""

from fnmatch import fnmatchcase
from typing import Any

from tollscan.api.levels import Action, Risk
from tollscan.cli.scan.launch import ARGUMENT_VARIABLE
from tollscan.policy.formats.tollgate import DENY_REASON, PROMPT_MESSAGE
from tollscan.policy.launch import URL_VARIABLE

Entry = dict[str, Any]

_CATCH_ALL = "*"
_RANKS = {action.value: action.rank for action in Action}
# What tollgate does with a level that a smart rule's `risks` leaves out.
_DEFAULT_RISKS = dict(zip(Risk, ("allow", "allow", "prompt", "prompt", "deny"), strict=True))
_DECIDING_KEYS = ("action", "analyzer", "risks")
# How the `reason` or `message` of a rule that tollscan wrote begins.
_GENERATED_TEXTS = {"deny": (DENY_REASON, "The server's scan verdict is"), "prompt": (PROMPT_MESSAGE,)}
# The `reason` of a person's rule while a scan denies its tool. The action to go back to follows it.
_SUSPENDED = "Denied until a scan accepts this tool, and then: "


def merge_entry(old: Entry, new: Entry, *, keep_generated: bool) -> tuple[Entry, list[str]]:
    """Return the merged entry, and a line for each change and for each stricter rule that was kept.

    Without `keep_generated`, a rule that still reads as tollscan wrote it may be loosened. The catch-all always may,
    or one failed scan would shut the server out for good.
    """
    old_rules = _mapping(old.get("tools"))
    resumed = {name: _resumed(rule) for name, rule in old_rules.items()}
    theirs = {
        name: rule
        for name, rule in resumed.items()
        if not _is_generated(rule) or (keep_generated and name != _CATCH_ALL)
    }
    rules = _merge_rules(resumed, theirs, new["tools"])
    merged = old | new | {"defaults": _merge_defaults(old, new), "tools": rules}
    if env := _merge_env(_mapping(old.get("env")), new.get("env", {})):
        merged["env"] = env
    else:
        merged.pop("env", None)
    # Values are left out, since a person may have typed a secret into them.
    changes = [f"changed {key}" for key in merged | old if key != "tools" and old.get(key) != merged.get(key)]
    return merged, changes + _rule_changes(old_rules, new["tools"], rules)


def _merge_rules(old: Entry, theirs: Entry, new: Entry) -> Entry:
    catch_all = new[_CATCH_ALL]
    # A catch-all that is no stricter than ours says nothing about the tools that the scan has now seen.
    patterns = {
        name: rule
        for name, rule in theirs.items()
        if "*" in str(name) and (name != _CATCH_ALL or not _is_at_least(catch_all, rule))
    }
    rules = {name: rule for name, rule in theirs.items() if name not in new and _is_at_least(rule, catch_all)}
    if _action(catch_all) == "deny":
        limits = (
            name for name, rule in theirs.items() if set(_outcomes(rule)) != {"allow"} and not _is_generated(rule)
        )
        rules = {name: _suspended(theirs[name]) for name in limits if name not in new} | rules
    for name, rule in new.items():
        covering = [each for pattern, each in patterns.items() if fnmatchcase(name, pattern) and name not in old]
        kept = theirs.get(name, next(iter(covering), None))
        stricter = rule if kept is None else _stricter(kept, rule)
        rules[name] = stricter if stricter is kept else _with_added_keys(stricter, old.get(name))

    def position(name: Any) -> int:
        """The first match decides, so a pattern that lets calls through must not stand before a tool's own rule."""
        if name == _CATCH_ALL:
            return 2
        return int(name in patterns and set(_outcomes(rules[name])) != {"deny"})

    return {name: rules[name] for name in sorted((name for name in old | rules if name in rules), key=position)}


def _suspended(rule: Any) -> Entry:
    """Turn a person's rule into a denial that remembers it. Removed by a failed scan, it would come back looser."""
    return _mapping(rule) | {"action": "deny", "reason": f"{_SUSPENDED}{_action(rule)}"}


def _resumed(rule: Any) -> Any:
    reason = str(_mapping(rule).get("reason"))
    if _action(rule) != "deny" or not reason.startswith(_SUSPENDED):
        return rule
    return {key: value for key, value in rule.items() if key != "reason"} | {"action": reason.removeprefix(_SUSPENDED)}


def _stricter(kept: Any, new: Entry) -> Any:
    if _is_at_least(kept, new):
        return kept
    if _is_at_least(new, kept):
        return new
    # One of them is smart, and each is the stricter for some calls.
    risks = (max(pair, key=_RANKS.__getitem__) for pair in zip(_outcomes(kept), _outcomes(new), strict=True))
    analyzer = new.get("analyzer") or _mapping(kept).get("analyzer", "auto")
    return {"action": "smart", "analyzer": analyzer, "risks": dict(zip(map(str, Risk), risks, strict=True))}


def _with_added_keys(rule: Entry, old: Any) -> Entry:
    """Carry over what a person added to the old rule, such as `session` or a message of their own."""
    boilerplate = (*_GENERATED_TEXTS["deny"], *_GENERATED_TEXTS["prompt"])
    added = {
        key: value
        for key, value in _mapping(old).items()
        if key not in _DECIDING_KEYS and not str(value).startswith(boilerplate)
    }
    return rule | added


def _merge_defaults(old: Entry, new: Entry) -> Entry:
    defaults, catch_all = _mapping(old.get("defaults")), _mapping(old.get("tools")).get(_CATCH_ALL)
    is_generated = _is_generated(catch_all) and defaults.get("action") == _action(catch_all)
    if "action" in defaults and not is_generated and _is_at_least(defaults, new["defaults"]):
        return defaults
    return {**defaults, **new["defaults"]}


def _merge_env(old: Entry, new: Entry) -> Entry:
    """Keep every variable but those that only an earlier generated command read."""
    generated = (ARGUMENT_VARIABLE, URL_VARIABLE)
    kept = {name: value for name, value in old.items() if name in new or not str(name).startswith(generated)}
    return kept | {name: value for name, value in new.items() if name not in kept}


def _rule_changes(old: Entry, new: Entry, merged: Entry) -> list[str]:
    changes = [f"removed {name} (was {_action(rule)})" for name, rule in old.items() if name not in merged]
    for name, rule in merged.items():
        if name not in old:
            changes.append(f"added {name}: {_action(rule)}")
        elif _outcomes(rule) != _outcomes(old[name]):
            changes.append(f"changed {name}: {_action(old[name])} -> {_action(rule)}")
        elif name in new and _outcomes(rule) != _outcomes(new[name]):
            changes.append(f"kept {name}: {_action(rule)}, which is stricter than the scan's {_action(new[name])}")
    return changes


def _is_generated(rule: Any) -> bool:
    """Whether a rule reads as tollscan wrote it. Changing its action leaves it with no text, or the wrong one."""
    text = _mapping(rule).get("reason" if _action(rule) == "deny" else "message")
    return str(text).startswith(_GENERATED_TEXTS.get(_action(rule), ()))


def _is_at_least(rule: Any, other: Any) -> bool:
    """Whether `rule` is as strict as `other` for every call."""
    return all(_RANKS[ours] >= _RANKS[theirs] for ours, theirs in zip(_outcomes(rule), _outcomes(other), strict=True))


def _outcomes(rule: Any) -> tuple[str, ...]:
    """Return the action for a call at each risk level. One that tollgate does not know counts as `allow`."""
    risks = _DEFAULT_RISKS | _mapping(_mapping(rule).get("risks"))
    actions = [str(risks[risk]) for risk in Risk] if _action(rule) == "smart" else [_action(rule)] * len(Risk)
    return tuple(action if action in _RANKS else "allow" for action in actions)


def _action(rule: Any) -> str:
    return str(rule.get("action", "smart") if isinstance(rule, dict) else rule).lower()


def _mapping(value: Any) -> Entry:
    return value if isinstance(value, dict) else {}
