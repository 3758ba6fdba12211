import pytest

import gclviz
from gclviz import GclvizError
from gclviz.storage import store
from gclviz.storage.owners import HOST
from gclviz.ui.state import access, hosts
from tests.samples import TINY, random_graph


@pytest.mark.parametrize(
    ("header", "is_room", "is_host"),
    [
        ("localhost:8501", False, True),
        ("[::1]:8501", False, True),
        ("127.0.0.1:8501", True, False),
        ("rebound.example:8501", False, False),
        ("", False, False),
    ],
)
def test_only_a_direct_visit_or_the_key_makes_a_host(header, is_room, is_host):
    assert (hosts.owner_of("cookie", {"Host": header}, is_room) == HOST) == is_host
    assert hosts.owner_of(hosts.host_key(), {"Host": header}, is_room) == HOST
    assert hosts.owner_of(HOST, {"Host": header}, True) != HOST


def test_an_emptied_key_file_lets_nobody_in(home):
    hosts.host_key()
    (home / "host.key").write_text("")
    assert not hosts.is_host_key("")


def test_a_private_graph_and_its_run_stay_private_until_published():
    run = gclviz.train(random_graph(), **TINY)
    store.add_run(run, HOST)

    def open_graph(owner):
        access.check_graph(owner, run.graph.fingerprint, access.visible_runs(owner))

    open_graph(HOST)
    assert access.visible_runs("ann") == [] and not access.adopt_linked("ann", run.id)
    with pytest.raises(GclvizError, match="someone else's"):
        open_graph("ann")
    store.publish(run.id, "Ours")
    open_graph("ann")
    assert [each.title for each in access.visible_runs("ann")] == ["Ours"]


def test_a_link_shares_only_what_anyone_could_have_trained():
    run = gclviz.train("karate", **TINY)
    given = gclviz.from_embeddings("karate", run.embeddings)
    for each in (run, given):
        store.add_run(each, HOST)
    assert access.adopt_linked("ann", run.id) and not access.adopt_linked("ann", given.id)
    assert [each.id for each in access.visible_runs("ann")] == [run.id]


def test_a_guests_generated_graph_is_bounded():
    access.check_graph(HOST, "generated:nodes=60000", [])
    with pytest.raises(GclvizError, match="at most"):
        access.check_graph("ann", "generated:nodes=60000", [])


@pytest.mark.parametrize(
    "sign", [{"Origin": "https://hub.example"}, {"X-Forwarded-For": "192.0.2.7"}]
)
def test_a_proxy_that_rewrites_the_host_name_makes_nobody_the_host(sign):
    assert hosts.owner_of("cookie", {"Host": "127.0.0.1:8501"} | sign, False) != HOST
