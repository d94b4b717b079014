import ssl

from service_kit.errors import StartupError
from service_kit.settings import ServiceSettings


def tls_context(settings: ServiceSettings) -> ssl.SSLContext | None:
    """A server's context, or None if TLS is off."""
    if not settings.tls_cert:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # Without a password, an encrypted key would wait for one on the terminal.
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except OSError:
        raise StartupError("CHAJA_TLS_CERT and CHAJA_TLS_KEY must be a PEM certificate and its key") from None
    return context
