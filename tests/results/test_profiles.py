from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gclviz
from gclviz.analysis.traits import cluster_words, traits_of
from gclviz.figures.colouring import by_column
from gclviz.figures.labels import Room, moved
from gclviz.graphs.lookup import matching
from gclviz.results.profiles import card_of, courses
from gclviz.results.view import RunView
from tests.samples import TINY


@pytest.fixture(scope="module")
def graph():
    """Topic 1 lives in Peru, and is older."""
    plain, rng = gclviz.load("generated:nodes=400,features=200,noise=0.3"), np.random.default_rng(0)
    first = plain.labels == 0
    columns = {
        "country": np.where(first, "Peru", rng.choice(["Chile", "Mali", "Laos"], 400)),
        "age": rng.integers(20, 50, 400) + 20 * first,
        "degree": rng.choice(["BA", "PhD", None], 400),
    }
    named = replace(plain, feature_names=tuple(f"w{n}" for n in range(200)))
    return gclviz.load(named, nodes=pd.DataFrame(columns))


@pytest.fixture(scope="module")
def run(graph):
    return gclviz.train(graph, **TINY)


def test_a_planted_group_is_described_by_what_was_planted(run):
    nodes = np.flatnonzero(run.graph.labels == 0)
    table = gclviz.describe(run, nodes).set_index(["source", "value"])
    assert table.loc[("country", "Peru")].tolist() == [1, 0] and ("age", "high") in table.index
    assert all(int(word[1:]) < 40 for word in table.loc["word"].index)  # the topic's own words
    tested = run.nodes().iloc[nodes].query("split == 'test'")
    assert table.loc[("test error", "share"), "group"] == pytest.approx(
        1 - tested["correct"].mean()
    )


@pytest.mark.parametrize("size", [5, 30, 150])
def test_a_random_group_has_no_trait(graph, size):
    rng = np.random.default_rng(size)
    found = [bool(traits_of(graph, rng.permutation(400)[:size])) for _ in range(100)]
    assert np.mean(found) <= 0.05


def test_prototypes_get_words_and_noise_gets_none(graph):
    planted = gclviz.from_embeddings(graph, np.eye(5)[graph.labels]).clusters(5)
    noise = gclviz.from_embeddings(graph, np.random.default_rng(0).normal(size=(400, 8)))
    assert "Peru" in cluster_words(planted)[planted.assignment[graph.labels == 0][0]]
    assert not any(cluster_words(noise.clusters(5)))


def test_a_card_agrees_with_the_node_table(run):
    table = run.nodes()
    node = int(table["excess"].argmax())
    card, row = card_of(RunView.of(run), node), table.iloc[node]
    assert card.attributes["age"] == row["age"] and card.known["prediction"] == row["prediction"]
    assert sum(card.neighbours.values()) == row["degree"] and "degree (yours)" in table
    expected = stats.percentileofscore(table["total"].drop(node), row["total"], "mean")
    assert 100 * card.measures.loc["total", "percentile"] == pytest.approx(expected)
    assert f"{np.exp(row['excess']):.1f} times" in card.why and "any other node" in card.why
    assert all(run.graph.x[node, int(word[1:])] for word in card.words) and card.words
    assert courses(run)["excess"][-1, node] == 1 > courses(run)["excess"][-1].min()


def test_a_search_reads_names_columns_conditions_and_words(graph):
    table = graph.table
    expected = {
        "306": [306],
        "Node 306": [306],
        "peru": table["country"] == "Peru",
        "country: ma": table["country"] == "Mali",
        "age >= 60": table["age"] >= 60,
        "class=topic 2": graph.labels == 1,
        "w7": graph.x[:, [7]].sum(axis=1) > 0,
        "age > old": [],
        "(": [],
    }
    for words, nodes in expected.items():
        wanted = nodes if isinstance(nodes, list) else np.flatnonzero(nodes).tolist()
        assert matching(graph, words).tolist() == wanted, words


def test_a_column_colours_each_node_by_its_own_value(graph):
    groups = by_column(graph, "degree")
    shown = np.array(groups.names)[groups.codes]
    assert shown.tolist() == graph.table["degree"].fillna("No value").tolist()


def test_labels_on_one_spot_step_aside():
    room, size = Room(np.array([[0.0, 0], [1, 1]])), np.array([25, 27])
    places = [moved(room, np.array([0.5, 0.5]), size, covers=True) for _ in range(7)]
    centres = np.array([[each.get("ax", 0), each.get("ay", 0)] for each in places])
    overlaps = (np.abs(centres[:, None] - centres) < size).all(axis=2)
    assert np.array_equal(overlaps, np.eye(7, dtype=bool))
