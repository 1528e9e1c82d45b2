"""What a shop was taught, and its checks."""

QUESTION, ANSWER = "Do you hem trousers?", "We hem trousers for $8."
GUIDANCE = "Be brief."


async def fill(app):
    owner = app.for_user("owner", brand="shop")
    await owner.teaching.answer(QUESTION, ANSWER, corrects=[])
    await owner.teaching.guide(GUIDANCE)
    await owner.checks.save((await app.for_user("hemming", brand="shop").ask(QUESTION)).run_id)
    await owner.checks.run()


async def check(app):
    owner = app.for_user("owner", brand="shop")
    assert [(each.question, each.answer) for each in await owner.teaching.answers()] == [(QUESTION, ANSWER)]
    assert [each.text for each in await owner.teaching.guidance()] == [GUIDANCE]
    assert [each.name for each in await owner.checks.saved()] == [QUESTION]
    assert [each.verdict for each in (await owner.checks.last_run()).results] == ["same"]
