"""Metadata filters in Chroma's `where` dialect."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chaja.errors import InvalidRequest

# Levels of $and and $or.
FILTER_DEPTH = 8
# Each condition is a pass over the collection.
FILTER_CONDITIONS = 100
# In all of a filter's $in and $nin lists.
FILTER_VALUES = 10_000

Scalar = str | int | float | bool

RANGES = {"$gt": np.greater, "$gte": np.greater_equal, "$lt": np.less, "$lte": np.less_equal}
NEGATIONS = {"$ne": "$eq", "$nin": "$in", "$not_contains": "$contains"}
_OPERATORS = ["$eq", "$in", "$contains", *NEGATIONS, *RANGES]
GROUPS = {"$and": np.logical_and, "$or": np.logical_or}


@dataclass(frozen=True)
class Condition:
    key: str
    operator: str
    values: Sequence[Scalar]


@dataclass(frozen=True)
class Group:
    operator: str
    members: Sequence["Filter"]


Filter = Condition | Group


def parse(where: Mapping[str, Any]) -> Filter:
    parsed = _clause(where, "where", 0)
    conditions = _conditions(parsed)
    if len(conditions) > FILTER_CONDITIONS:
        raise InvalidRequest(f"where has {len(conditions)} conditions; the limit is {FILTER_CONDITIONS}")
    if (values := sum(len(condition.values) for condition in conditions)) > FILTER_VALUES:
        raise InvalidRequest(f"where has {values} values; the limit is {FILTER_VALUES}")
    return parsed


def keys_in(where: Filter) -> list[str]:
    return [condition.key for condition in _conditions(where)]


def _conditions(parsed: Filter) -> list[Condition]:
    if isinstance(parsed, Condition):
        return [parsed]
    return [condition for member in parsed.members for condition in _conditions(member)]


def _clause(clause: Any, path: str, depth: int) -> Filter:
    if not isinstance(clause, Mapping) or not clause:
        raise InvalidRequest(f"{path} must be an object with at least one key")
    _check_width(clause, path)
    members: list[Filter] = []
    for key, value in clause.items():
        here = f"{path}.{key[:40]}"
        if key in GROUPS:
            members.append(_group(key, value, here, depth + 1))
        elif key.startswith("$"):
            raise InvalidRequest(f"{here} is not allowed here: expected a metadata key, $and or $or")
        elif not isinstance(value, Mapping):
            members.append(Condition(key, "$eq", [_scalar(value, here)]))
        elif not value:
            raise InvalidRequest(f"{here} needs an operator, such as $eq")
        else:
            members += [
                _condition(key, name, operand, f"{here}.{name[:20]}") for name, operand in value.items()
            ]
    return members[0] if len(members) == 1 else Group("$and", members)


def _check_width(members: Sequence[Any] | Mapping[str, Any], path: str) -> None:
    if len(members) > FILTER_CONDITIONS:
        raise InvalidRequest(f"{path} has {len(members)} conditions; the limit is {FILTER_CONDITIONS}")


def _group(operator: str, clauses: Any, path: str, depth: int) -> Group:
    if depth > FILTER_DEPTH:
        raise InvalidRequest(f"{path} is nested too deeply; the limit is {FILTER_DEPTH} levels")
    if not isinstance(clauses, list) or not clauses:
        raise InvalidRequest(f"{path} must be a list of at least one filter")
    _check_width(clauses, path)
    return Group(operator, [_clause(clause, f"{path}[{at}]", depth) for at, clause in enumerate(clauses)])


def _condition(key: str, operator: str, operand: Any, path: str) -> Condition:
    if operator not in _OPERATORS:
        raise InvalidRequest(f"{path} is not an operator; use one of {', '.join(_OPERATORS)}")
    if operator in ("$in", "$nin"):
        if not isinstance(operand, list) or not operand:
            raise InvalidRequest(f"{path} must be a list of at least one value")
        return Condition(key, operator, [_scalar(value, f"{path}[{at}]") for at, value in enumerate(operand)])
    if operator in RANGES and not is_number(operand):
        raise InvalidRequest(f"{path} must be a number (store dates as numbers)")
    return Condition(key, operator, [_scalar(operand, path)])


def _scalar(value: Any, path: str) -> Scalar:
    if not isinstance(value, str | int | float) or (isinstance(value, float) and not math.isfinite(value)):
        hint = "; use $in or $contains for lists" if isinstance(value, list) else ""
        raise InvalidRequest(f"{path} must be text, a finite number, true or false{hint}")
    return value


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
