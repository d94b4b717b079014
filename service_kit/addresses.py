"""Where the services listen by default. Apart from the settings, so that a client need not load those."""

LOOPBACK = "127.0.0.1"
GRPC_PORT = 50051
HTTP_PORT = 8080
