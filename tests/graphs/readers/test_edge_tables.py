import gzip

import pandas as pd
import pytest

from gclviz import GclvizError
from gclviz.graphs.readers import ColumnError
from tests.graphs.readers.helpers import edges_of, read, roles_of, workbook, written, zipped

BODY = "Zoë,José,1.5\nJosé,007,2\n007,NA,0.25\nNA,1e3,4\n1e3,Zoë,3\n"
CLEAN = "source,target,weight\n" + BODY
ROWS = [line.split(",") for line in CLEAN.splitlines()]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0]).astype({"weight": float})
EDGES = {
    ("José", "Zoë"): 1.5,
    ("007", "José"): 2,
    ("007", "NA"): 0.25,
    ("1e3", "NA"): 4,
    ("1e3", "Zoë"): 3,
}
FORMS = {
    "clean.csv": CLEAN,
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "spaces.txt": CLEAN.replace(",", "   "),
    "pipes.txt": CLEAN.replace(",", "|"),
    "decimal comma.csv": CLEAN.replace(",", ";").replace(".", ","),
    "decimal comma.txt": BODY.replace(",", " ").replace(".", ","),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16.txt": CLEAN.replace(",", "\t").encode("utf-16"),
    "decomposed accents.csv": CLEAN.replace("é", "e\u0301", 1),
    "header case.csv": "SOURCE,Target,Edge Weight\n" + BODY,
    "no header.csv": BODY,
    "title.csv": "My friends\n\n" + CLEAN,
    "title with a year.csv": "My friends, Paris, 2020\n" + CLEAN,
    "comments.csv": "# made by hand\n" + CLEAN.replace("\nNA", "\n% later\nNA"),
    "blank rows.csv": CLEAN.replace("\n", "\n\n,,\n"),
    "padded.csv": CLEAN.replace(",", " ,\u00a0"),
    "joined.csv": CLEAN + CLEAN,
    "pandas.csv": FRAME.to_csv(),
    "column order.csv": FRAME[["weight", "target", "source"]].to_csv(index=False),
    "r.csv": CLEAN[:21] + "".join(f'"{n}",{x}\n' for n, x in enumerate(BODY.splitlines(), 1)),
    "edges.csv.gz": gzip.compress(CLEAN.encode()),
    "edges.zip": zipped({"g/edges.csv": CLEAN, "README.txt": "Hi", "__MACOSX/._edges.csv": "x"}),
    "edges.parquet": written(FRAME.to_parquet),
    "with an index.parquet": written(FRAME.set_axis([7, 1, 4, 2, 9]).to_parquet),
    "edges.xlsx": workbook(Sheet1=ROWS),
    "cover sheet.xlsx": workbook(Cover=[["Exported today"], ["by Ann"]], Sheet1=ROWS),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_table_as_people_save_it_gives_the_clean_graph(name):
    graph = read(FORMS[name], name=name).graph
    assert edges_of(graph) == EDGES
    assert graph.num_nodes == 5


@pytest.mark.parametrize("name", ["Ж", "+田★", "½ é", "O’Neil €"])
def test_short_utf8_is_never_taken_for_another_encoding(name):
    assert read(f"source,target\n1,{name}\n").graph.node_names == ("1", name)


def test_one_windows_accent_among_numbers_stays_western():
    rows = "".join(f"{n},{n + 1}\n" for n in range(3000))
    graph = read(f"source,target\n{rows}0,José\n".encode("cp1252")).graph
    assert "José" in graph.node_names
    assert any("Windows-1252" in note for note in graph.notes)


RING = "Ann,Bob\nBob,Cy\nCy,Di\nDi,Ann\n"


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("person,friend\n" + RING, "Ann-Bob Ann-Di Bob-Cy Cy-Di"),
        (RING, "Ann-Bob Ann-Di Bob-Cy Cy-Di"),
        ("u,v\nv,w\nw,u\n", "u-v u-w v-w"),
        ("a,b\nb,c\nhead,arm\n", "a-b arm-head b-c"),
        ("1,2 # met at work\n2,3\n", "1-2 2-3"),
        ("#a,#b\n#b,#c\n", "#a-#b #b-#c"),
        ("source,target\na,b\n#tag,a\nb,c\n%20,c\n", "#tag-a %20-c a-b b-c"),
        ("#tag a\na b\nb c\nc a\n", "#tag-a a-b a-c b-c"),
        ("#my friends\na b\nb c\n#more to come\nc a\n", "a-b a-c b-c"),
        ("#source,target\n1,2\n#2,7\n2,3\n3,1\n", "1-2 1-3 2-3"),
        ("from,to\na,b\n#b,c\nc,a\n#later,\n", "a-b a-c"),
        ("from,to\na,b\n#b,c\nc,#b\n", "#b-c a-b"),
        ("1.000000000000000000e+00 2.000000000000000000e+01\n", "1-20"),
        ("source,target\n1,2.0\n2,3.0\n", "1-2 2-3"),
        ("source,target\n1,1.0\n1.0,01\n", "01-1.0 1-1.0"),
        ("user,item\n1,1\n2,1\n", "1-item 1 2-item 1"),
        ("user,item\n1,3\n2,3\n", "1-3 2-3"),
        ("1 2 {'weight': 2}\n2 3 {}\n", "1-2 2-3"),
    ],
)
def test_which_cells_are_nodes(text, pairs):
    assert " ".join(map("-".join, sorted(edges_of(read(text).graph)))) == pairs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target,weight\na,b,1\nb,c,heavy\n", "row 3, column 'weight': 'heavy' is not"),
        ("source,target,weight\na,b,-1\n", "row 2, column 'weight'.*negative"),
        ('source,target,weight\na,b,"1,234"\n', "row 2, column 'weight'.*decimals or thousands"),
        ("source,target,weight\na,b,1,5\nb,c,2,5\n", "row 2: there are more cells"),
        ("source,target\n\na,b\n,c\n", "row 4, column 'source': the node id is missing"),
        ('source,target\na,b\n"b,c\n', "row 3: a quote opens"),
        ("Actor,Partner\n" + RING, "row 1: 'Actor', 'Partner' may be a header or data"),
        ("Ann Lee Bob\nBob Cy\nCy Di\n", "row 1, column 'Column 3'.*a cell more"),
        (",a,b,c\na,0,1,0\nb,1,0,-1\nc,0,1,0\n", "matrix, but its entry for 'b', 'c' is '-1'"),
        ("3 2\n1 2\n2 3\n", "row 1: '3', '2' may be an edge, or the numbers"),
        ("<!DOCTYPE html>\n<html lang=en>\n", "a web page"),
        ("day,who\n2024-01-02,a\n2024-01-03,b\n", "Which columns"),
        ("0,1,2,3,4\n1,2,,4,0\n", "edge 3 has '' for a node's number"),
        ("source\na\n", "no target column"),
        ("source,target\n", "has no edges"),
        (" \n", "is empty"),
    ],
)
def test_an_ambiguous_table_names_the_cause(text, message):
    with pytest.raises(GclvizError, match=message):
        read(text)


def test_direction_repeats_loops_and_weights_are_settled_and_told():
    rows = "a,b,1\nb,a,3\na,b,2\nc,c,1\nb,c,\nc,d,0\na,c,1e-60\n"
    graph = read("source,target,weight\n" + rows).graph
    assert edges_of(graph) == pytest.approx({("a", "b"): 3, ("b", "c"): 1, ("a", "c"): 0})
    told = " ".join(graph.notes)
    for done in ("1 pair listed in both", "1 repeated edge", "1 self-loop", "1 edge of weight 0"):
        assert done in told
    assert "median weight, 1, to 1 edge" in told and "1 node without edges" in told


def test_times_are_not_taken_for_weights():
    assert read("1 2 1700000000\n2 3 1700000500\n").graph.weights is None


def test_any_role_can_be_changed():
    text = "source,target,via,calls\na,b,x,2\nb,c,y,5\n"
    assert read(text).graph.weights is None
    reading = read(text, columns={"edges": {"CALLS": "weight", "via": "target"}})
    assert edges_of(reading.graph) == {("a", "x"): 2, ("b", "y"): 5}
    assert roles_of(reading, "edges")["target"] == "ignore"


def test_a_failure_offers_the_columns_for_another_try():
    text = "source,target,weight\na,b,heavy\n"
    with pytest.raises(ColumnError) as failure:
        read(text)
    assert [column.name for column in failure.value.columns] == ["source", "target", "weight"]
    assert read(text, columns={"edges": {"weight": "ignore"}}).graph.num_edges == 1
