#!/bin/sh
# Search, rank and chat over HTTP.
set -eu

post() {
  curl --silent --show-error --fail-with-body --no-buffer "${CHAJA_URL:-http://127.0.0.1:8080}$1" \
    -H "Authorization: Bearer ${CHAJA_API_KEY:-}" -H 'Content-Type: application/json' -d "$2"
  echo
}

post /v1/search '{"collection": "barter-policy", "query": "택배 배송비는 누가 내나요?", "top_k": 1}'

post /v1/rank '{
  "query": "캠핑용품",
  "items": [{"id": "kettle", "title": "전기 주전자"}, {"id": "chair", "title": "접이식 캠핑 의자"}]
}'

post /v1/assistants/support/ask '{"message": "택배 배송비는 누가 내나요?", "stream": true}'
