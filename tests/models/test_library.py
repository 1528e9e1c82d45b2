import os
import subprocess
import sys

import pytest

from planhop.core.errors import SettingsError
from planhop.models.chat import Message, Prompt
from planhop.models.library import Models
from planhop.models.scripted import ScriptedModel
from planhop.models.settings import ModelSettings
from tests.fakes import HashEmbedder
from tests.models.fake_api import FakeApi, Says


def test_making_the_models_loads_and_writes_nothing(tmp_path):
    script = """if True:
        import sys
        from planhop.models.library import Models
        models = Models()
        print(models.embedder.name, models.chat("planner").window)
        print(*{"numpy", "onnxruntime", "huggingface_hub", "pydantic_ai", "xllamacpp"} & set(sys.modules))
    """
    environment = os.environ | {"PLANHOP_CACHE": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.split() == [ModelSettings().embedder, "8192"]
    assert not list(tmp_path.iterdir())


def test_roles_share_a_model_and_objects_override_settings():
    scripted, embedder = ScriptedModel(), HashEmbedder()
    settings = ModelSettings(
        default="a/b", executor={"name": "a/b"}, solver={"name": "openai:x", "window": 9}
    )
    models = Models(settings, chat={"reviewer": scripted}, embedder=embedder)
    assert models.chat("planner") is models.chat("executor")
    assert (models.chat("solver").name, models.chat("solver").window) == ("openai:x", 9)
    assert (models.chat("reviewer"), models.embedder) == (scripted, embedder)
    assert Models(settings, chat=scripted).chat("solver") is scripted
    with pytest.raises(SettingsError, match="did you mean 'planner'"):
        Models(settings, chat={"planer": scripted})


async def test_check_reports_each_part_and_downloads_nothing(tmp_path):
    with FakeApi() as api:
        api.will(Says("OK"))
        settings = ModelSettings(default=api.url, solver=str(tmp_path / "gone.gguf"), cache_dir=tmp_path)
        models = Models(settings, embedder=HashEmbedder())
        states = {status.part: status.state for status in await models.check()}
        await models.close()
    assert states == {
        **dict.fromkeys(["planner", "executor", "reviewer"], "ready"),
        "solver": "failed",
        **dict.fromkeys(["reranker", "reader", "entailer"], "not_downloaded"),
    }
    assert not list(tmp_path.iterdir())


async def test_the_reply_cache_repeats_a_reply_for_the_same_prompt_alone(tmp_path):
    async def ask(max_tokens):
        models = Models(ModelSettings(default=f"{api.url}#mine", reply_cache=tmp_path))
        reply = await models.chat("planner").complete(Prompt((Message("user", "Hi"),), max_tokens))
        await models.close()
        return reply

    with FakeApi() as api:
        api.will(Says("One"), Says("Two"))
        assert await ask(10) == await ask(10)
        assert (await ask(11)).text == "Two"
