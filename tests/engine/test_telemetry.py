import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from planhop.core.errors import ModelError
from planhop.engine.telemetry import Telemetry

ON = {"telemetry": True}
PLAN = 'E1 = echo("private")\nE2 = broken("private")'
SAID = "From [S1]: It is private.\nShort answer: none"


@pytest.fixture
def spans(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    return exporter.get_finished_spans


async def test_it_is_off_by_default(make_app, shop, spans):
    await make_app([PLAN, "continue", SAID], tools=shop.tools).ask("Well?")
    assert spans() == ()


async def test_a_run_its_steps_and_its_model_calls_are_spans(make_app, shop, spans):
    answer = await make_app([PLAN, "continue: private", SAID], tools=shop.tools, config=ON).ask(
        "Is it private?"
    )
    *inner, run = spans()
    assert (run.name, run.attributes["planhop.run_id"]) == ("invoke_agent planhop", answer.run_id)
    assert {span.parent.span_id for span in inner} == {run.context.span_id}
    assert sorted(
        (span.name, span.attributes.get("planhop.status"), span.status.is_ok) for span in inner
    ) == [
        *[("chat scripted", None, True)] * 3,
        ("execute_tool broken", "failed", False),
        ("execute_tool echo", "done", True),
    ]
    for count in ("input_tokens", "output_tokens"):
        assert sum(span.attributes.get(f"gen_ai.usage.{count}", 0) for span in inner) == getattr(
            answer.usage, count
        )
    assert not any("private" in span.to_json() for span in spans())


async def test_a_failure_is_recorded_by_its_type_alone(make_app, shop, spans):
    await make_app([ModelError("private")], tools=shop.tools, config=ON).ask("Well?")
    assert [span.attributes["error.type"] for span in spans()] == ["ModelError", "failed"]
    assert not any("private" in span.to_json() for span in spans())


@pytest.mark.parametrize(
    ("name", "provider", "model", "server"),
    [
        ("anthropic:claude-sonnet-4-6", "anthropic", "claude-sonnet-4-6", None),
        ("bedrock:amazon.nova-pro-v1:0", "aws.bedrock", "amazon.nova-pro-v1:0", None),
        ("http://gpu-box:8000/v1#qwen3:32b", "openai", "qwen3:32b", "gpu-box"),
        ("owner/name:Q8_0", "local", "owner/name:Q8_0", None),
    ],
)
def test_a_model_is_named_as_the_conventions_ask(spans, name, provider, model, server):
    with Telemetry(enabled=True).chat(name):
        pass
    [span] = spans()
    found = map(span.attributes.get, ("gen_ai.provider.name", "gen_ai.request.model", "server.address"))
    assert (span.name, *found) == (f"chat {model}", provider, model, server)
