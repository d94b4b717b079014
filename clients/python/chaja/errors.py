"""Every error that a client raises. Catch `ChajaError` for all of them."""

import grpc


class ChajaError(Exception):
    """The message names the cause."""


class InvalidRequest(ChajaError):
    """The request is malformed or past a limit. Sending it again will not help."""


class NotFound(ChajaError):
    """The collection does not exist."""


class AccessDenied(ChajaError):
    """The API key is missing or wrong, or may not make this call."""


class ResourceExhausted(ChajaError):
    """The service's queue or disk is full, or the message is too large."""


class Unavailable(ChajaError):
    """The service, or something it depends on, could not be reached even after retries."""


class DeadlineExceeded(ChajaError):
    """No reply came in time. A write may still have happened, whole; sending it again is safe."""


class ServerError(ChajaError):
    """The service failed. Its log has the details."""


# A kind's first status is the one that the service sends for it.
STATUSES: dict[type[ChajaError], tuple[grpc.StatusCode, ...]] = {
    InvalidRequest: (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.OUT_OF_RANGE),
    NotFound: (grpc.StatusCode.NOT_FOUND,),
    AccessDenied: (grpc.StatusCode.PERMISSION_DENIED, grpc.StatusCode.UNAUTHENTICATED),
    ResourceExhausted: (grpc.StatusCode.RESOURCE_EXHAUSTED,),
    Unavailable: (grpc.StatusCode.UNAVAILABLE,),
    DeadlineExceeded: (grpc.StatusCode.DEADLINE_EXCEEDED,),
    ServerError: (grpc.StatusCode.INTERNAL,),
}


def from_rpc_error(error: grpc.RpcError) -> ChajaError:
    kind = next((kind for kind, codes in STATUSES.items() if error.code() in codes), ServerError)
    return kind(error.details() or error.code().name)
