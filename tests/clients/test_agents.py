"""Whole agent loops in Pydantic AI, the OpenAI Agents SDK and Anthropic's tool runner."""

import uuid

import agents
import anthropic
import openai
import pydantic_ai
import pytest
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

from calls import READ, WRITE

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.filterwarnings("ignore:Tool 'remit_refused' not found"),
    pytest.mark.parametrize("streamed", [True, False], ids=["streamed", "whole"]),
]

# Traces would go to OpenAI.
agents.set_tracing_disabled(True)

WRITE_THEN_READ = [{"calls": [WRITE]}, {"calls": [READ]}, {"text": "Done."}]


class Run:
    """One run of an agent, and the functions that it entered."""

    def __init__(self, url, streamed, script):
        self.url, self.streamed, self.extra_body = url, streamed, {"script": script}
        self.prompt = f"Audit the dependencies ({uuid.uuid4()})."
        self.tools = [self.read_file, self.write_file]
        self.entered = []

    def read_file(self, path: str) -> str:
        self.entered.append("read_file")
        return "ok"

    def write_file(self, path: str, content: str) -> str:
        self.entered.append("write_file")
        return "ok"

    async def pydantic_ai(self, model, **options):
        if model is AnthropicModel:
            provider = AnthropicProvider(base_url=self.url, api_key="dummy")
        else:
            provider = OpenAIProvider(base_url=f"{self.url}/v1", api_key="dummy")
        agent = pydantic_ai.Agent(
            model("scripted", provider=provider),
            tools=self.tools,
            model_settings={"extra_body": self.extra_body},
            **options,
        )
        async with agent:
            if not self.streamed:
                return (await agent.run(self.prompt)).output
            async with agent.run_stream_events(self.prompt) as events:
                return [event async for event in events][-1].result.output

    async def openai_agents(self, model, unknown_tool="return_error_to_model", **options):
        if unknown_tool:
            options["run_config"] = agents.RunConfig(tool_not_found_behavior=unknown_tool)
        async with openai.AsyncOpenAI(base_url=f"{self.url}/v1", api_key="dummy") as client:
            agent = agents.Agent(
                name="audit",
                model=model("scripted", client),
                tools=[agents.function_tool(tool) for tool in self.tools],
                model_settings=agents.ModelSettings(extra_body=self.extra_body),
            )
            if not self.streamed:
                return (await agents.Runner.run(agent, self.prompt, **options)).final_output
            result = agents.Runner.run_streamed(agent, self.prompt, **options)
            async for _ in result.stream_events():
                pass
            return result.final_output

    async def tool_runner(self):
        with anthropic.Anthropic(base_url=self.url, api_key="dummy") as client:
            runner = client.beta.messages.tool_runner(
                model="scripted",
                max_tokens=1024,
                messages=[{"role": "user", "content": self.prompt}],
                tools=[anthropic.beta_tool(tool) for tool in self.tools],
                stream=self.streamed,
                extra_body=self.extra_body,
            )
            return runner.until_done().content[0].text


LOOPS = {
    "anthropic-tool-runner": Run.tool_runner,
    "pydantic-ai-anthropic": lambda run: run.pydantic_ai(AnthropicModel),
    "pydantic-ai-chat": lambda run: run.pydantic_ai(OpenAIChatModel),
    "pydantic-ai-responses": lambda run: run.pydantic_ai(OpenAIResponsesModel),
    "openai-agents-chat": lambda run: run.openai_agents(agents.OpenAIChatCompletionsModel),
    "openai-agents-responses": lambda run: run.openai_agents(agents.OpenAIResponsesModel),
    "openai-agents-stored": lambda run: run.openai_agents(
        agents.OpenAIResponsesModel, auto_previous_response_id=True
    ),
}
every_loop = pytest.mark.parametrize("loop", LOOPS.values(), ids=LOOPS)


@every_loop
async def test_without_the_proxy_the_write_runs(urls, loop, streamed):
    run = Run(urls["upstream"], streamed, WRITE_THEN_READ)
    assert await loop(run) == "Done."
    assert run.entered == ["write_file", "read_file"]


@every_loop
async def test_a_refusal_as_text_ends_the_run(urls, loop, streamed):
    run = Run(urls["proxy"], streamed, WRITE_THEN_READ)
    assert (await loop(run)).strip().startswith("[remit]")
    assert run.entered == []


@every_loop
async def test_a_call_beside_a_refused_one_keeps_the_run_going(urls, loop, streamed):
    run = Run(urls["proxy"], streamed, [{"calls": [WRITE, READ]}, {"text": "Done."}])
    assert await loop(run) == "Done."
    assert run.entered == ["read_file"]


@every_loop
async def test_after_a_tool_error_the_model_tries_another_way(tool_error_proxy, loop, streamed):
    run = Run(tool_error_proxy, streamed, WRITE_THEN_READ)
    assert await loop(run) == "Done."
    assert run.entered == ["read_file"]


async def test_by_default_openai_agents_stops_at_a_tool_error(tool_error_proxy, streamed):
    run = Run(tool_error_proxy, streamed, WRITE_THEN_READ)
    with pytest.raises(agents.ModelBehaviorError, match="remit_refused not found"):
        await run.openai_agents(agents.OpenAIResponsesModel, unknown_tool=None)
    assert run.entered == []


async def test_pydantic_ai_needs_retries_for_two_tool_errors_in_a_row(tool_error_proxy, streamed):
    run = Run(tool_error_proxy, streamed, [{"calls": [WRITE]}, *WRITE_THEN_READ])
    with pytest.raises(pydantic_ai.UnexpectedModelBehavior, match=r"remit_refused.*max retries"):
        await run.pydantic_ai(OpenAIChatModel)
    assert await run.pydantic_ai(OpenAIChatModel, retries=2) == "Done."
    assert run.entered == ["read_file"]


async def test_a_run_that_must_end_in_a_call_carries_on_by_default(urls, streamed):
    answer = {"name": "final_result", "arguments": {"response": 3}}
    run = Run(urls["proxy"], streamed, [{"calls": [call]} for call in (WRITE, READ, answer)])
    assert await run.pydantic_ai(OpenAIChatModel, output_type=int) == 3
    assert run.entered == ["read_file"]
