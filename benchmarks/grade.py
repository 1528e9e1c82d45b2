"""Grades the written answers of any systems on equal terms, with the judge of `planhop eval`.

    python benchmarks/grade.py QUESTIONS ANSWERS... --judge MODEL --out RESULTS

Each ANSWERS is JSON Lines of {id, answer, usage}, or a column of `planhop eval`. The judge reads only the
text: it says whether the reply is right, whether it declined, and what its short answer is, for SQuAD's F1.
A status only tells failed runs and partial answers apart. A question with no answer has failed.
"""

import argparse
import asyncio
import sys
from pathlib import Path
from statistics import fmean

from planhop.app.settings import load_settings
from planhop.cli.evaluate import print_table, without_secrets
from planhop.cli.inputs import read_text
from planhop.cli.terminal import Terminal
from planhop.core.answer import Answer
from planhop.core.errors import InputError, PlanhopError
from planhop.core.usage import Usage
from planhop.evaluation.columns import ColumnFile
from planhop.evaluation.judge import JOBS, Judge
from planhop.evaluation.outcomes import OUTCOMES, token_f1, verdict_on
from planhop.evaluation.questions import choose, json_rows, parse_questions
from planhop.evaluation.summary import COUNT_HEADINGS, count_rows
from planhop.models.library import Models

EXAMPLE = '{"id": "1", "answer": "...", "usage": {"model_calls": 1, "input_tokens": 900}}'


def read_answers(name, questions):
    """By id, without the runs that failed."""
    answers = {}
    for place, row in json_rows(read_text(name), name, EXAMPLE):
        if isinstance(row, dict) and "setup" in row:  # a column's heading
            column = ColumnFile(Path(name)).read(questions)
            results = column.results.values() if column else ()
            return {each.id: each.attempt.answer for each in results if not (each.without or each.failed)}
        try:
            usage = {
                key: count for key, count in (row.get("usage") or {}).items() if key in Usage.model_fields
            }
            answers[row["id"]] = Answer(run_id="", status="answered", answer=row["answer"], usage=usage)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise InputError(f"{name}, {place}: write it as in {EXAMPLE}") from None
    return answers


def outcome(question, answer, verdict):
    if answer is None:
        return "failed"
    if verdict.right if question.expects == "answer" else verdict.declined:
        return "right"
    if verdict.declined:
        return "declined"
    return "wrong_partial" if answer.status == "partial" else "wrong_answered"


def summary(questions, answers, verdicts):
    """One system's rows of counts, and its means."""
    overall, by_type, f1 = dict.fromkeys(OUTCOMES, 0), {}, []
    for question in sorted(questions, key=lambda each: each.type):
        answer = answers.get(question.id)
        verdict = answer and verdict_on(question, answer, verdicts)
        ended = outcome(question, answer, verdict)
        overall[ended] += 1
        if question.type:
            by_type.setdefault(question.type, dict.fromkeys(OUTCOMES, 0))[ended] += 1
        if question.expects == "answer":
            short = verdict.short_answer if verdict and not verdict.declined else ""
            f1.append(100 * max(token_f1(short, gold) for gold in question.answers))
    spent = [answers[question.id].usage for question in questions if question.id in answers]
    costs = ([getattr(usage, name) for usage in spent] for name in Usage.model_fields)
    return count_rows(overall, by_type), [f"{fmean(each):,.1f}" if each else "" for each in (f1, *costs)]


async def main(options):
    every = parse_questions(read_text(options.questions), options.questions)
    questions = choose(every, options.first, options.per_type)
    systems = {name: read_answers(name, questions) for name in options.answers}
    models, screen = Models(load_settings(options.config).models), Terminal()
    judge = Judge(without_secrets(options.judge), models.chat("reviewer", options.judge), options.out)
    replies = [
        (q, answers[q.id].answer) for answers in systems.values() for q in questions if q.id in answers
    ]
    try:
        faults = await judge.grade(replies, options.jobs)
    finally:
        await models.close()
    if faults:
        sys.exit(f"{len(faults)} went ungraded ({faults[0]}); the same command tries again")
    found = {name: summary(questions, answers, judge.verdicts) for name, answers in systems.items()}
    counts = [[name, *row] for name, (rows, _) in found.items() for row in rows]
    print_table(screen, ["", *COUNT_HEADINGS], counts)
    screen.out.say()
    headings = ["mean", "F1", *(name.replace("_", " ") for name in Usage.model_fields)]
    print_table(screen, headings, [[name, *means] for name, (_, means) in found.items()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("questions", help="the question file")
    parser.add_argument("answers", nargs="+", help="a file for each system")
    parser.add_argument("--judge", required=True, help="a chat model, as `planhop eval --model` takes it")
    parser.add_argument("--out", type=Path, required=True, help="the folder that keeps the verdicts")
    parser.add_argument("--first", type=int)
    parser.add_argument("--per-type", type=int)
    parser.add_argument("--jobs", type=int, choices=range(1, 65), metavar="N", default=JOBS)
    parser.add_argument("--config")
    try:
        asyncio.run(main(parser.parse_args()))
    except PlanhopError as error:
        sys.exit(str(error))
