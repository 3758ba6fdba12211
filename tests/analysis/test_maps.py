import numpy as np
import pytest
import torch
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import KNeighborsClassifier

from gclviz.analysis import projection, umap_process
from gclviz.analysis.kept_maps import kept, map_path
from gclviz.analysis.layout import _settled, layout_of
from gclviz.analysis.neighbours import neighbours_of
from gclviz.analysis.projection import aligned, pca_of, principal_components, umap_along, umap_of
from gclviz.analysis.snapshot import Snapshot
from gclviz.graphs.generated import Recipe, generate
from tests.samples import blobs, random_graph, star

GROUPS = np.arange(400) % 8


def separation(xy, groups):
    return KNeighborsClassifier().fit(xy[::2], groups[::2]).score(xy[1::2], groups[1::2])


def test_principal_components_are_scikit_learns():
    x = np.random.default_rng(0).normal(size=(300, 40)) * 0.7 ** np.arange(40) + 3
    ours = principal_components(torch.tensor(x).float(), 3).numpy()
    assert abs(ours) == pytest.approx(abs(PCA(3).fit_transform(x)), abs=1e-3)


def test_one_column_or_identical_rows_still_make_a_map():
    for rows in (np.ones((9, 5), np.float32), np.float32([[1], [-1], [2]])):
        xy = pca_of(Snapshot(0, "", rows))
        assert xy.shape == (len(rows), 2) and np.isfinite(xy).all()


def test_alignment_undoes_a_mirrored_turn():
    reference = aligned(blobs(GROUPS, width=2))
    turned = 7 * reference @ np.array([[0.6, 0.8], [0.8, -0.6]]) + 2
    assert aligned(turned, reference) == pytest.approx(reference, abs=1e-5)


def test_umap_keeps_neighbours_and_earlier_maps_keep_their_places():
    first, last = (Snapshot(at, "", blobs(GROUPS, noise=n)) for at, n in ((0, 0.9), (9, 0.7)))
    maps = umap_along(first, last)
    ours, flat = (trustworthiness(last.embeddings, xy) for xy in (maps[9], pca_of(last)))
    assert ours > max(0.9, flat)
    assert np.linalg.norm(maps[0] - maps[9], axis=1).mean() < 0.5  # of a unit spread


def test_nodes_beyond_umaps_sample_are_placed_among_their_like(monkeypatch):
    given = []
    monkeypatch.setattr(projection, "UMAP_FIT_NODES", 120)
    monkeypatch.setattr(umap_process, "embed", lambda *a, **_: given.append(a) or a[2])
    groups = np.arange(400) // 2 % 3
    xy = umap_of(Snapshot(0, "", blobs(groups, noise=0.5)))
    assert len(given[0][0]) == 120 and separation(xy, groups) == 1


def test_a_layout_draws_edges_short_and_communities_apart():
    graph = generate(Recipe(nodes=400, classes=3, homophily=0.97))
    xy = layout_of(graph)
    lengths = np.linalg.norm(xy[graph.edges[:, 0]] - xy[graph.edges[:, 1]], axis=1)
    assert lengths.mean() < 0.35 * pdist(xy).mean() and separation(xy, graph.labels) > 0.85
    assert np.array_equal(xy, _settled(graph))


def test_a_star_is_drawn_around_its_hub():
    radii = np.linalg.norm(layout_of(star(200)), axis=1)
    assert radii[0] < 0.2 * np.median(radii)


def test_neighbours_are_the_nearest_and_the_linked():
    graph, z = random_graph(400, 900), blobs(GROUPS)
    table, similarity = neighbours_of(graph, Snapshot(0, "", z), 0), cosine_similarity(z)[0]
    nearest, linked = set(np.argsort(-similarity)[1:11]), set(graph.neighbours(0))
    assert table.groupby("kind")["node"].agg(set).to_dict() == {
        "both": nearest & linked,
        "linked only": linked - nearest,
        "nearest only": nearest - linked,
    }
    assert table["similarity"].to_numpy() == pytest.approx(similarity[table["node"]], abs=1e-6)
    assert table["similarity"].is_monotonic_decreasing


def test_a_kept_map_is_read_again_and_a_damaged_one_is_made_again():
    first, second = np.random.default_rng(0).random((2, 5, 2))
    assert np.array_equal(kept("a", 5, lambda: first), kept("a", 5, lambda: second))
    map_path("a").write_bytes(map_path("a").read_bytes()[:-9])
    assert np.array_equal(kept("a", 5, lambda: second), second)
