"""What a caller's key allows."""

import enum
import hmac

from service_kit.settings import ServiceSettings


class Access(enum.IntEnum):
    NONE = 0
    READ = 1
    FULL = 2


def access_of(authorization: str, settings: ServiceSettings) -> Access:
    """`authorization` is the header's value. A service without keys is on loopback and open."""
    if not settings.api_key:
        return Access.FULL
    scheme, _, presented = authorization.partition(" ")
    if scheme.lower() == "bearer" and presented.isascii():
        for key, access in ((settings.api_key, Access.FULL), (settings.read_key, Access.READ)):
            if key and hmac.compare_digest(presented.strip(), key.get_secret_value()):
                return access
    return Access.NONE
