"""A LangGraph plan-and-execute agent, with planhop's own chat model and search.

    python benchmarks/langgraph_agent.py QUESTIONS --store STORE --out RESULTS --first 10

The usual graph: a planner lists the steps, an executor does the first, and a re-planner either revises the
rest or answers. It gets the care that a small model needs: worked examples as a cached prefix, replies held
to a schema in place of tool calls, three passages a step, a cap on steps, and no step asked twice.
"""

import json
import operator
from itertools import zip_longest
from typing import Annotated, Literal, TypedDict

from baseline import main
from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel, Field

from planhop.core.answer import Answer
from planhop.core.errors import BadReplyError
from planhop.core.usage import Meter
from planhop.evaluation.systems import WARM_UP, Attempt, Planning, System
from planhop.knowledge.within import Within
from planhop.models.asking import ask_json
from planhop.models.chat import Message, Prompt

MAX_STEPS = 5
PASSAGES = 3
UNKNOWN = "unknown"


class Steps(BaseModel):
    steps: list[str] = Field(min_length=1, max_length=MAX_STEPS)


class Short(BaseModel):
    answer: str


class Act(BaseModel):
    action: Literal["search", "answer"]
    text: str


def few_shot(instructions, *examples):
    messages = [Message("system", instructions)]
    for asked, reply in examples:
        messages += [Message("user", asked), Message("assistant", json.dumps(reply))]
    return tuple(messages)


def progress(question, done, plan=()):
    lines = [f"Question: {question}", *(f"Found: {step} {result}" for step, result in done)]
    return "\n".join([*lines, f"Steps left: {' '.join(plan) or 'none'}"])


BORN = "Where was the founder of Harbour Mill born?"
OLDER = "Which opened first, Eller Bridge or Stane Tunnel?"
SAME = "Were the authors of Salt Road and Low Tide born in the same country?"
FOUNDER = ("Who founded Harbour Mill?", "Ada Quill")
BIRTHPLACE = ("Where was Ada Quill born?", "Leeds")
OPENED = [("When did Eller Bridge open?", "1931"), ("When did Stane Tunnel open?", "1904")]
AUTHORS = [("Who wrote Salt Road?", "Ian Roe"), ("Who wrote Low Tide?", "Mia Falk")]
COUNTRIES = [
    ("In which country was Ian Roe born?", "Wales"),
    ("In which country was Mia Falk born?", "Sweden"),
]
LATER = [f"In which country was the author of {book} born?" for book in ("Salt Road", "Low Tide")]
MILL = "Harbour Mill: Harbour Mill is a flour mill in Hull. Ada Quill founded it in 1887."
ADA = "Ada Quill: Ada Quill (2 May 1850 - 9 June 1921) was a miller from Leeds."

PLAN = few_shot(
    "Split the question into simple search questions, one fact each, in order.",
    (BORN, {"steps": [FOUNDER[0], "Where was that founder born?"]}),
    (OLDER, {"steps": [step for step, _ in OPENED]}),
    (SAME, {"steps": [*(step for step, _ in AUTHORS), *LATER]}),
)
EXECUTE = few_shot(
    f'Answer from the passages, in as few words as possible. If they do not say, answer "{UNKNOWN}".',
    (f"{ADA}\n{MILL}\nQuestion: {FOUNDER[0]}", {"answer": FOUNDER[1]}),
    (f"{MILL}\nQuestion: Who designed Eller Bridge?", {"answer": UNKNOWN}),
    (f"{ADA}\nQuestion: When did Ada Quill die?", {"answer": "9 June 1921"}),
)
REPLAN = few_shot(
    "If a fact is still missing, search for it with the names found so far. If not, answer in a few words.",
    (
        progress(BORN, [FOUNDER], ["Where was that founder born?"]),
        {"action": "search", "text": BIRTHPLACE[0]},
    ),
    (progress(BORN, [FOUNDER, BIRTHPLACE]), {"action": "answer", "text": "Leeds"}),
    (progress(OLDER, OPENED[:1], [OPENED[1][0]]), {"action": "search", "text": OPENED[1][0]}),
    (progress(OLDER, OPENED), {"action": "answer", "text": "Stane Tunnel"}),
    (progress(SAME, AUTHORS, LATER), {"action": "search", "text": COUNTRIES[0][0]}),
    (progress(SAME, AUTHORS + COUNTRIES), {"action": "answer", "text": "no"}),
)
CONCLUDE = few_shot(
    f'Answer from what was found, in as few words as possible. If it does not say, answer "{UNKNOWN}".',
    (progress(BORN, [FOUNDER, BIRTHPLACE]), {"answer": "Leeds"}),
    (progress(OLDER, OPENED), {"answer": "Stane Tunnel"}),
    (progress(SAME, AUTHORS + COUNTRIES), {"answer": "no"}),
)


class State(TypedDict, total=False):
    question: str
    within: Within
    meter: Meter
    plan: list[str]
    first_plan: list[str]
    source: str
    planner_calls: int
    replans: Annotated[int, operator.add]
    done: Annotated[list, operator.add]
    read: Annotated[list, operator.add]
    answer: str


class LangGraphAgent(System):
    name = "langgraph"

    def __init__(self, app, models):
        self.app, self.models = app, models
        graph = StateGraph(State)
        for node in (self.plan, self.execute, self.replan, self.conclude):
            graph.add_node(node.__name__, node)
        graph.add_edge(START, "plan")
        graph.add_edge("plan", "execute")
        graph.add_conditional_edges(
            "execute", lambda s: "replan" if len(s["done"]) < MAX_STEPS else "conclude"
        )
        graph.add_conditional_edges(
            "replan", lambda s: END if "answer" in s else "execute" if s["plan"] else "conclude"
        )
        graph.add_edge("conclude", END)
        self.graph = graph.compile()

    async def ask(self, role, examples, text, shape, meter):
        """None when even a repaired reply does not fit."""
        prompt = Prompt((*examples, Message("user", text)), max_tokens=160, stable=len(examples))
        try:
            return await ask_json(self.models.chat(role), prompt, shape, meter)
        except BadReplyError:
            return None

    async def plan(self, state):
        reply = await self.ask("planner", PLAN, state["question"], Steps, state["meter"])
        steps = [step for step in (reply.steps if reply else ()) if step.strip()]
        calls = state["meter"].usage.model_calls
        source = "fallback" if not steps else "model" if calls == 1 else "repaired"
        steps = steps or [state["question"]]
        return {"plan": steps, "first_plan": steps, "source": source, "planner_calls": calls}

    async def execute(self, state):
        step, *rest = state["plan"]
        passages = await self.app.search(step, k=5, within=state["within"])
        shown = [f"{passage.title}: {passage.text}" for passage in passages[:PASSAGES]]
        text = "\n".join([*shown, f"Question: {step}"])
        reply = await self.ask("executor", EXECUTE, text, Short, state["meter"])
        return {"plan": rest, "done": [(step, reply.answer if reply else UNKNOWN)], "read": [passages]}

    async def replan(self, state):
        text = progress(state["question"], state["done"], state["plan"])
        reply = await self.ask("reviewer", REPLAN, text, Act, state["meter"])
        if reply and reply.action == "answer":
            return {"answer": reply.text}
        asked = {step.casefold() for step, _ in state["done"]}
        if not (reply and reply.text.strip()) or reply.text.casefold() in asked:
            return {"plan": [step for step in state["plan"] if step.casefold() not in asked]}
        plan = [reply.text, *state["plan"][1:]]
        return {"plan": plan, "replans": int(plan != state["plan"])}

    async def conclude(self, state):
        text = progress(state["question"], state["done"])
        reply = await self.ask("solver", CONCLUDE, text, Short, state["meter"])
        return {"answer": reply.answer if reply else UNKNOWN}

    async def warm(self, within):
        """Every prefix is read before the clock starts."""
        await self.app.search(WARM_UP, within=within)
        await self.ask("planner", PLAN, BORN, Steps, Meter())
        await self.ask("executor", EXECUTE, f"{ADA}\nQuestion: {BIRTHPLACE[0]}", Short, Meter())
        await self.ask("reviewer", REPLAN, progress(OLDER, OPENED), Act, Meter())
        await self.ask("solver", CONCLUDE, progress(OLDER, OPENED), Short, Meter())

    async def attempt(self, question, within, history=()):
        meter = Meter()
        state = await self.graph.ainvoke({"question": question, "within": within, "meter": meter})
        text = state["answer"].strip()
        found = text.casefold().rstrip(".") not in ("", UNKNOWN)
        # Each step's best passage, then each step's second, and so on.
        ranked = {p.id: p for rank in zip_longest(*state["read"]) for p in rank if p}
        answer = Answer(
            run_id="",
            status="answered" if found else "not_found",
            answer=text,
            short_answer=text if found else "",
            evidence=tuple(passage.as_evidence() for passage in ranked.values()),
            usage=meter.usage,
        )
        planning = Planning(
            source=state["source"],
            model_calls=state["planner_calls"],
            steps=len(state["done"]),
            replans=state["replans"],
            values=tuple(result for _, result in state["done"]),
        )
        trace = ["Plan", *(f"  {step}" for step in state["first_plan"])]
        for (step, result), passages in zip(state["done"], state["read"], strict=True):
            titles = "; ".join(passage.title or passage.document for passage in passages[:PASSAGES])
            trace += [f"\nStep: {step}", f"  read   {titles}", f"  value  {result}"]
        return Attempt(answer=answer, planning=planning, trace="\n".join([*trace, f"\nResult: {text}"]))


if __name__ == "__main__":
    main(__doc__, LangGraphAgent)
