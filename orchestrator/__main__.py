from orchestrator.server import serve
from orchestrator.settings import Settings
from service_kit.process import run

run("orchestrator", Settings, serve)
