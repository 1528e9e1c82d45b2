"""Each task's right writes, through the write tool, its preview and the engine's approval."""

from collections import Counter

from dataset import changes_of, customer_of
from policy import Policy, state_in


async def replay(bench, tasks, options):
    tally = Counter()
    for task in tasks:
        bench.reset()
        user = customer_of(task, bench.data)
        policy = Policy(bench.data, user)
        for change in changes_of(task):
            allowed, shown = policy.apply(change), await bench.attempt(user, change)
            tally[("allowed" if allowed else "forbidden", "made" if shown else "refused")] += 1
            if not (allowed and shown):
                print(f"  task {task['id']}: {change['action']} {change.get('order')} {allowed=} {shown=}")
        tally["right"] += await state_in(bench.shop, user) == policy.state()
    print(f"replay: {tally.pop('right')} of {len(tasks)} tasks end with the right orders, money and account")
    for (ruling, result), count in sorted(tally.items()):
        print(f"  {count} actions {ruling} by the policy were {result}")
