from orchestrator.pipeline.assistant import Assistant, load_assistants

__all__ = ["Assistant", "load_assistants"]
