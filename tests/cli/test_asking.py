import json
import re
import shlex
from pathlib import Path

import pytest

from planhop.core.errors import ModelError

QUESTION = "Where was the founder of Harbour Mill born?"
PLAN = "E1 = Who founded Harbour Mill?\nE2 = Where was #E1 born?"


def saved(text, name="plan.txt", encoding="utf-8"):
    Path(name).write_text(text, encoding=encoding)
    return name


def offered(text):
    """The arguments of each command that a message offers."""
    return [shlex.split(command) for command in re.findall(r"planhop (resume .*)", text)]


def last_run(cli):
    return cli("runs", "--json").json["runs"][0]["run_id"]


def test_ask_prints_the_agreed_json(cli):
    answer = cli("ask", QUESTION, "--docs", "docs", "--json", "--model", "some/model", replies=[PLAN]).json
    assert (answer["status"], answer["short_answer"]) == ("answered", "Leeds")
    assert {each["document"] for each in answer["citations"]} == {"docs/ada.md", "docs/mill.md"}
    assert {"page", "quote"} <= answer["citations"][0].keys()
    assert {"document", "text"} <= answer["evidence"][0].keys()
    assert answer["usage"].keys() == {"model_calls", "input_tokens", "cached_tokens", "output_tokens"}
    assert {"run_id", "answer", "seconds"} <= answer.keys()
    assert cli.models == ["some/model"]


def test_piped_it_prints_the_answer_and_its_sources_alone(stocked):
    result = stocked("ask", QUESTION, replies=[PLAN])
    answer, _, sources = result.out.rpartition("\n\n")
    assert "Leeds" in answer
    assert sorted(line.split()[1] for line in sources.splitlines()) == ["docs/ada.md", "docs/mill.md"]
    assert (result.code, result.err) == (0, "")


def test_a_terminal_gets_the_steps_and_the_quotes(stocked):
    shown = stocked("ask", QUESTION, replies=[PLAN], terminal=True).out
    assert shown.index("Where was Ada Quill born?") < shown.index("“Ada Quill was born in Leeds.”")


def test_docs_hides_the_rest_of_the_store_even_a_row_with_the_same_id(stocked):
    stocked("add", saved('{"id": "1", "text": "Ada Quill was born in Hull."}', "old.jsonl"))
    new = saved('{"id": "1", "text": "Ada Quill was born in York."}', "new.jsonl")
    question = "Where was Ada Quill born?"
    answer = stocked("ask", question, "--docs", new, "--json", replies=[f"E1 = {question}"]).json
    assert {each["text"] for each in answer["evidence"]} == {"Ada Quill was born in York."}


def test_not_found_is_no_failure(stocked):
    plan = saved("E1 = How tall is Mount Kenya?")
    result = stocked("ask", "How tall is Mount Kenya?", "--plan", plan, "--strategy", "rewoo", "--json")
    assert (result.code, result.json["status"]) == (0, "not_found")


def test_a_budget_flag_overrules_only_its_own_setting(stocked):
    saved("[run.budget]\nsteps = 9\ntokens = 777", "planhop.toml")
    answer = stocked("ask", QUESTION, "--plan", saved(PLAN), "--max-steps", "1", "--json").json
    started = stocked("show", answer["run_id"], "--json").json["events"][0]
    assert answer["cut_short"] == "step"
    assert (started["budget"]["steps"], started["budget"]["tokens"]) == (1, 777)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", [(), ("--json",)])
def test_a_printed_plan_runs_again(stocked, form, encoding):
    printed = stocked("plan", QUESTION, *form, replies=[PLAN]).out.replace("\n", "\r\n")
    answer = stocked("ask", QUESTION, "--plan", saved(printed, encoding=encoding), "--json").json
    assert answer["short_answer"] == "Leeds"


def test_an_edit_of_a_plans_json_steps_is_what_runs(stocked):
    plan = stocked("plan", QUESTION, "--json", replies=[PLAN]).json
    assert [(step["id"], step["use"]) for step in plan["steps"]] == [("E1", "lookup"), ("E2", "lookup")]
    plan["steps"].pop()
    result = stocked("ask", "Who founded Harbour Mill?", "--plan", saved(json.dumps(plan)), "--json")
    events = stocked("show", result.json["run_id"], "--json").json["events"]
    assert events[1]["plan"] == "E1 = Who founded Harbour Mill?"


def test_a_mistyped_plan_is_named_by_line(stocked):
    assert "line 2" in stocked("ask", QUESTION, "--plan", saved(PLAN.replace("E2 =", "E2"))).error


def test_a_failed_run_prints_its_json_and_the_command_that_finishes_it(cli):
    options = ("--docs", "docs", "--store", "my store", "--user", "kim", "--json")
    result = cli("ask", QUESTION, *options, replies=[ModelError("the model is down; start it")])
    assert result.json["status"] == "failed"
    assert "the model is down" in result.error
    (command,) = offered(result.error)
    assert "Leeds" in cli(*command, replies=[PLAN]).out


def test_ctrl_c_names_the_run_to_resume(stocked, press_ctrl_c):
    result = stocked("ask", QUESTION, replies=[press_ctrl_c])
    assert result.code == 130
    assert "interrupted" in stocked("runs").out
    (command,) = offered(result.error)
    assert "Leeds" in stocked(*command, replies=[PLAN]).out


def test_a_plan_waits_through_a_mistaken_edit(stocked):
    waiting = stocked("ask", QUESTION, "--approve-plan", replies=["E1 = Who founded Harbour Mill?"])
    assert waiting.code == 0
    assert [command[2] for command in offered(waiting.err)] == ["--approve", "--edit", "--reject"]
    run = last_run(stocked)
    assert "line 1" in stocked("resume", run, "--edit", saved("E1 Who?")).error
    assert "Leeds" in stocked("resume", run, "--edit", saved(PLAN)).out


def test_each_write_is_decided_by_its_own_request(stocked, refunds):
    plan = saved('E1 = refund(order="A", amount=5)\nE2 = refund(order="B", amount=7)')
    waiting = stocked("ask", "Refund A and B", "--plan", plan)
    _, edit_a, _, _, _, reject_b = offered(waiting.err)
    assert "2 decisions" in stocked("resume", last_run(stocked), "--approve").error
    saved('{"amount": 4}', "ARGUMENTS.json")
    assert stocked(*reject_b).code == stocked(*edit_a).code == 0
    assert refunds == [("A", 4)]
    shown = stocked("show", last_run(stocked)).out
    assert re.search(r"rejected.*approved\s+edited.*Write sent.*Write ended: done", shown, re.DOTALL)


def test_a_reply_goes_to_the_step_that_asked(stocked):
    plan = saved('E1 = ask_user("Which person?")\nE2 = Where was #E1 born?')
    assert "Which person?" in stocked("ask", "Where were they born?", "--plan", plan).out
    assert "Leeds" in stocked("resume", last_run(stocked), "--reply", "Ada Quill").out


@pytest.mark.parametrize(("typed", "sent"), [("what\ny\n", [("A", 5)]), ("n\n", []), ("\nl\n", []), ("", [])])
def test_a_terminal_simply_asks(stocked, refunds, typed, sent):
    plan = saved('E1 = refund(order="A", amount=5)')
    result = stocked("ask", "Refund A", "--plan", plan, typed=typed, terminal=True)
    assert "Approve?" in result.out
    assert (result.code, refunds) == (0, sent)


def test_piped_chat_asks_inline_and_keeps_its_conversation(stocked, refunds):
    replies = [PLAN, 'E1 = refund(order="A", amount=5)']
    result = stocked("chat", "--conversation", "c1", typed=f"{QUESTION}\n\nRefund A\nyes\n", replies=replies)
    assert "Leeds" in result.out
    assert (result.code, refunds) == (0, [("A", 5)])
    assert stocked("show", last_run(stocked), "--json").json["events"][0]["conversation"] == "c1"


def test_piped_chat_never_takes_a_message_for_a_decision(stocked, refunds):
    replies = ['E1 = refund(order="A", amount=5)', PLAN]
    result = stocked("chat", typed=f"Refund A\n{QUESTION}\n", replies=replies)
    assert "Leeds" in result.out
    assert refunds == []
    assert offered(result.err)


def test_show_sets_the_plan_beside_what_ran(stocked):
    stocked("ask", QUESTION, replies=[PLAN])
    run = last_run(stocked)
    assert stocked("rate", run, "up").code == 0
    shown = stocked("show", run).out
    step = r"Step E2: done.*\n +planned +Where was #E1 born\?\n +ran +Where was Ada Quill born\?\n"
    assert re.search(step + r" +found +2 passages from ada.md, mill.md\n +evidence +docs/ada.md", shown)
    assert re.search(r"value +Ada Quill\n +evidence +docs/mill.md", shown)
    assert re.search(r"Plan, by the model .* tokens in", shown)
    assert shown.endswith("Rated up\n")


def test_an_answer_from_the_first_search_shows_that_search_once(stocked):
    reply = ["Ada Quill founded Harbour Mill [S1]."]
    watched = stocked("ask", "Who founded Harbour Mill?", replies=reply, alone=True, terminal=True).out
    shown = stocked("show", last_run(stocked)).out
    assert "passages from mill.md" in watched and '["docs' not in watched + shown
    assert re.findall(r"(?m)^[A-Z]\w+(?: [a-z]+)*", shown)[1:] == ["First search", "No plan needed", "Result"]
    assert re.search(r"No plan needed.* 1 model call", shown)


def test_show_gives_a_follow_ups_context_and_an_empty_plan(stocked):
    stocked("ask", QUESTION, "--conversation", "c1", replies=[PLAN])
    stocked("ask", "Where born?", "--conversation", "c1", replies=["none"])
    shown = stocked("show", last_run(stocked)).out
    assert re.search(r"Context\n +history +2 earlier messages\n +cited +docs/ada.md", shown)
    assert re.search(r"Plan, by the model.*\n +no steps", shown) and "restated" not in shown


def test_runs_belong_to_their_user_and_go_with_their_memory(stocked):
    for user in ("kim", "lee"):
        stocked("ask", QUESTION, "--plan", saved(PLAN), "--user", user)
    assert "no fact" in stocked("memory", "--forget", "x", "--user", "kim").error
    assert stocked("memory", "--erase", "--user", "kim", typed="\n", terminal=True).code == 1
    assert stocked("memory", "--erase", "--user", "kim", "--json").json == {"runs_erased": 1}
    assert [len(stocked("runs", "--user", user).out.splitlines()) for user in ("kim", "lee")] == [0, 1]
