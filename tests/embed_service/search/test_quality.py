"""Floors a little under today's scores on the stand-in model, so that a change which ruins ranking fails."""

from statistics import fmean

import pytest

from benchmarks.quality_cases import ITEM_SETS, item_ndcg
from benchmarks.quality_phrasings import CASES, in_top_two, phrased_policy, read_lines
from chaja import Item


@pytest.mark.parametrize(("use_phrasings", "floor"), [(False, 0.8), (True, 0.93)])
def test_the_right_policy_section_is_in_the_top_two(client, collection, use_phrasings, floor):
    client.upsert(collection, phrased_policy())
    cases = read_lines(CASES / "policy_questions.jsonl")
    assert fmean(in_top_two(client, collection, cases, use_phrasings=use_phrasings)) >= floor


def test_shoppers_find_the_listings(client):
    listings = read_lines(ITEM_SETS["third_queries.jsonl"])
    items = {each["id"]: Item(each["id"], each["title"], each["description"]) for each in listings}
    cases = read_lines(CASES / "third_queries.jsonl")
    assert fmean(item_ndcg(client, items, case, {})[0] for case in cases) >= 0.9
