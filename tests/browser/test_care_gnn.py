GRAPH = "generated:nodes=60,anomalies=0.05,noise=0.2,features=32"  # three anomalies: three folds


def test_it_finds_anomalies_and_shows_the_edges_that_it_keeps(visit):
    visitor = visit()
    visitor.open(f"/train?graph={GRAPH}&method=care-gnn")
    visitor.press("Train")
    visitor.wait_for("Export")
    visitor.go("Anomalies", "folds")
    assert "The joint scheme" in visitor.text()
    visitor.go("Edges", "care-edges")
    names = visitor.plot("care-edges", "plot.data.map((trace) => trace.name)")
    counts = [int(name.split(": ")[1]) for name in names if name and ": " in name]
    whole = visitor.plot("original", "plot.layout.title?.text ?? ''") + visitor.text()
    assert len(counts) == 3 and f"The original graph: {sum(counts)} edges" in whole
    assert visitor.plot("care-threshold", "plot.data.length") == 3
    assert "kept at random" in visitor.text()
