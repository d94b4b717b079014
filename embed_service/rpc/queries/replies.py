"""The searcher's results on the wire."""

from collections.abc import Sequence

from chaja.structs import to_struct
from chaja.v1 import retrieval_pb2 as pb
from embed_service.retrieval.index.items import Items
from embed_service.retrieval.index.snapshot import Snapshot
from embed_service.rpc.queries.arrays import add_results
from embed_service.search.request import Results


def to_search(results: Results, snapshot: Snapshot) -> pb.SearchResponse:
    response = pb.SearchResponse(keywords_only=results.keywords_only)
    add_results(response, results.page)
    for hit, row, text in zip(response.hits, results.page.rows.tolist(), results.excerpts, strict=True):
        record = snapshot.record(row)
        hit.id, hit.title, hit.text, hit.source = record.id, record.title, text, record.source
        if text != record.text:
            hit.truncated = True
        if record.metadata:
            hit.metadata.update(record.metadata)
    _highlight(response.hits, results)
    _summarise(response, results)
    return response


def to_rank(results: Results, items: Items) -> pb.RankResponse:
    response = pb.RankResponse()
    add_results(response, results.page)
    ids = items.ids
    for item, row in zip(response.items, results.page.rows.tolist(), strict=True):
        item.id = ids[row]
    _highlight(response.items, results)
    _summarise(response, results)
    return response


def _highlight(messages: Sequence[pb.Hit | pb.RankedItem], results: Results) -> None:
    for (title, text), message in zip(results.highlights, messages, strict=False):
        message.highlights.SetInParent()
        for field, spans in (message.highlights.title, title), (message.highlights.text, text):
            for start, end in spans:
                field.add(start=start, end=end)


def _summarise(response: pb.SearchResponse | pb.RankResponse, results: Results) -> None:
    response.corrected_query, response.total = results.corrected, results.total
    response.unknown_keys.extend(results.unknown_keys)
    for key, counts in results.facets.items():
        facet = response.facets.add(key=key)
        for value, count in counts:
            facet.values.add(value=to_struct({key: value}, key).fields[key], count=count)
    for text, where, without in results.conditions:
        response.conditions.add(
            text=text, where=to_struct(where, "where") if where else None, without=without
        )
