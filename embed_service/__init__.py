"""The gRPC service that owns the models and the index."""

import os
import sys

# Libraries read these once, on import.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["ANONYMIZED_TELEMETRY"] = "False"
# The scheduler hands out the cores. These pools would spin against it, and they ignore a CPU quota.
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
# A download's progress bars would break a log of JSON lines.
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", str(not sys.stderr.isatty()))
