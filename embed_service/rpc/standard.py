"""gRPC's health and reflection services. Their idle calls count as no load, and end in time."""

from collections.abc import AsyncIterator
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from chaja import DeadlineExceeded
from embed_service.rpc import admission, calls
from embed_service.settings import Settings


def handlers(status: health.aio.HealthServicer, service: str, settings: Settings) -> list[Any]:
    describer = reflection.aio.ReflectionServicer([service, health.SERVICE_NAME, reflection.SERVICE_NAME])

    async def requests(context: calls.Context) -> AsyncIterator[Any]:
        try:
            while (request := await calls.read_message(context, settings)) is not None:
                yield request
        except DeadlineExceeded as error:
            await context.abort(grpc.StatusCode.DEADLINE_EXCEEDED, str(error))

    async def check(_: Any, context: calls.Context) -> Any:
        with admission.backlog.set_aside():
            request = await anext(requests(context), health_pb2.HealthCheckRequest())
            return await status.Check(request, context)

    async def watch(_: Any, context: calls.Context) -> None:
        with admission.backlog.set_aside():
            await status.Watch(await anext(requests(context), health_pb2.HealthCheckRequest()), context)

    async def describe(_: Any, context: calls.Context) -> None:
        await calls.require_any_key(context, settings)
        with admission.backlog.set_aside():
            async for response in describer.ServerReflectionInfo(requests(context), context):
                await context.write(response)

    health_codec = health_pb2.HealthCheckRequest.FromString, health_pb2.HealthCheckResponse.SerializeToString
    reflection_codec = (
        reflection_pb2.ServerReflectionRequest.FromString,
        reflection_pb2.ServerReflectionResponse.SerializeToString,
    )
    methods: dict[str, dict[str, Any]] = {
        health.SERVICE_NAME: {
            "Check": grpc.stream_unary_rpc_method_handler(check, *health_codec),
            "Watch": grpc.stream_stream_rpc_method_handler(watch, *health_codec),
        },
        reflection.SERVICE_NAME: {
            "ServerReflectionInfo": grpc.stream_stream_rpc_method_handler(describe, *reflection_codec)
        },
    }
    return [grpc.method_handlers_generic_handler(name, own) for name, own in methods.items()]
