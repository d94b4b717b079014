"""The gRPC layer: checks, wire conversion and the server."""
