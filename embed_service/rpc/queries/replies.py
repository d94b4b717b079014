"""The searcher's results on the wire."""

from collections.abc import Sequence

import numpy as np

from chaja.structs import to_struct
from chaja.v1 import retrieval_pb2 as pb
from embed_service.retrieval.index.items import Items
from embed_service.retrieval.index.snapshot import Snapshot
from embed_service.search.request import Results


def to_search(results: Results, snapshot: Snapshot) -> pb.SearchResponse:
    response = pb.SearchResponse(keywords_only=results.keywords_only)
    hits = []
    for row, text in zip(results.page.rows.tolist(), results.excerpts, strict=True):
        record = snapshot.record(row)
        hits.append(
            hit := response.hits.add(id=record.id, title=record.title, text=text, source=record.source)
        )
        if text != record.text:
            hit.truncated = True
        if record.metadata:
            hit.metadata.update(record.metadata)
    _fill(hits, results)
    _summarise(response, results)
    return response


def to_rank(results: Results, items: Items) -> pb.RankResponse:
    response = pb.RankResponse()
    _fill([response.items.add(id=items.ids[row]) for row in results.page.rows.tolist()], results)
    _summarise(response, results)
    return response


def _fill(messages: Sequence[pb.Hit | pb.RankedItem], results: Results) -> None:
    page = results.page
    for message, score in zip(messages, page.scores.tolist(), strict=True):
        message.score = score
    signals = [message.signals for message in messages]
    for name, values in page.signals.items():
        for each, value in zip(signals, values.tolist(), strict=True):
            # Only NaN differs from itself.
            if value == value:
                setattr(each, name, value)
    for name, values in page.adjustments.items():
        changed = np.flatnonzero(values)
        for at, value in zip(changed.tolist(), values[changed].tolist(), strict=True):
            signals[at].adjustments[name] = value
    for message, (title, text) in zip(messages, results.highlights, strict=False):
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
