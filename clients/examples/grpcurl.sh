#!/bin/sh
# Search and rank over gRPC. The server describes itself by reflection, so no .proto file is needed.
set -eu

call() {
  grpcurl -plaintext -max-time 30 -H "authorization: Bearer ${CHAJA_API_KEY:-none}" -d "$2" \
    "${CHAJA_TARGET:-127.0.0.1:50051}" "$1"
}

call grpc.health.v1.Health/Check '{}'

call chaja.v1.Retrieval/Search '{"collection": "barter-policy", "query": "택배 배송비는 누가 내나요?", "top_k": 1}'

call chaja.v1.Retrieval/Rank '{
  "query": "캠핑용품",
  "mode": "SEARCH_MODE_HYBRID",
  "items": [{"id": "kettle", "title": "전기 주전자"}, {"id": "chair", "title": "접이식 캠핑 의자"}]
}'
