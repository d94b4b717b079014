import json

import pytest

from orchestrator.errors import ApiError
from orchestrator.http.json_size import MAX_VALUES, check_value_count


@pytest.mark.parametrize("value", [0, "", '",\\', {}, [[]]])
def test_too_many_values_are_refused(value):
    with pytest.raises(ApiError, match="at most 200,000 JSON values"):
        check_value_count(json.dumps({"items": [value] * MAX_VALUES}).encode())


def test_punctuation_in_text_is_no_value():
    check_value_count(json.dumps({"items": ['\\", [{' * 500] * 1_000}).encode())
