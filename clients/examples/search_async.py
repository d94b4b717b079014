"""Searches the example policy for several questions at once, each with its own deadline."""

import asyncio
import os

import chaja


async def best_section(client: chaja.AsyncClient, question: str) -> str:
    try:
        result = await client.with_options(timeout=10).search("barter-policy", question, top_k=1)
    except chaja.NotFound:
        return "no such collection: start the server with --examples"
    except (chaja.Unavailable, chaja.DeadlineExceeded):
        return "the service did not answer"
    return result.hits[0].title


async def main() -> None:
    questions = ["택배 배송비는 누가 내나요?", "동네 인증은 며칠 동안 유효해요?"]
    target = os.environ.get("CHAJA_TARGET", chaja.DEFAULT_TARGET)
    async with chaja.AsyncClient(target, api_key=os.environ.get("CHAJA_API_KEY")) as client:
        sections = await asyncio.gather(*(best_section(client, question) for question in questions))
    for question, section in zip(questions, sections, strict=True):
        print(question, "->", section)


asyncio.run(main())
