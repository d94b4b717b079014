import tomllib
from pathlib import Path

from pydantic import ValidationError

from orchestrator.config.schema import AssistantConfig
from orchestrator.errors import explain
from orchestrator.text import clean
from service_kit.errors import StartupError


def load_config(path: Path) -> AssistantConfig:
    try:
        values = tomllib.loads(clean(path.read_text(encoding="utf-8")))
        return AssistantConfig.model_validate(values, context=path.parent)
    except OSError as error:
        raise StartupError(f"cannot read the assistant {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise StartupError(f"{path} is not UTF-8: save it in that encoding") from None
    except tomllib.TOMLDecodeError as error:
        raise StartupError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise StartupError(f"{path}: {explain(error)}") from None
