import pytest


@pytest.mark.parametrize("location", ["postgres"], indirect=True)
def test_a_waiting_run_is_offered_without_the_password_then_cancelled_and_pruned(cli, refunds, location):
    def there(*words, **options):
        return cli(*words, "--store", location, **options)

    waiting = there("ask", "Refund A", "--plan", "-", "--json", typed='E1 = refund("A", 5)')
    password = location.partition("@")[0].rpartition(":")[2]
    assert "--store postgresql://" in waiting.err
    assert password not in waiting.err + there("doctor").out
    assert there("cancel", waiting.json["run_id"], "--json").json["status"] == "cancelled"
    assert there("prune", "--days", "0", "--json").json == {"runs_deleted": 1}
    assert refunds == []


def test_a_worker_without_a_queue_says_what_to_add(cli):
    assert "[temporal]" in cli("worker").error
