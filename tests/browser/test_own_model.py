"""A researcher's own model: watched from another process, diagnosed, and used from a notebook."""

import json
import os
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from jupyter_client import BlockingKernelClient

import gclviz
from benchmarks.driver import GCLVIZ, Visitor, free_port, listens, serve
from gclviz.ui.state import hosts
from tests.browser.test_main_path import trained
from tests.samples import eventually, random_graph

PLUGIN = Path(__file__).parents[2] / "examples" / "new_loss.py"


def test_a_watched_loop_appears_live_and_its_collapse_is_named(visit, home):
    rng = np.random.default_rng(0)
    with serve(home, GCLVIZ, ["--plugin", str(PLUGIN), "--base-path", "lab"]) as server:
        eventually(lambda: f"{server.url}/lab" in server.log.read_text())
        visitor = visit(server)
        visitor.open("/lab/train?graph=karate")
        with gclviz.watch(random_graph(80, 200), name="Mine", tau=0.4, every=1) as watch:
            watch.log(0, rng.normal(size=(80, 8)), loss=3.0, lr=0.1)
            visitor.press("Training now: Mine")
            visitor.wait_for("has saved epoch 0")
            time.sleep(1)  # which is how long it waits between saves
            watch.log(1, 1 + rng.normal(size=(80, 8)) / 100, loss=1.0, lr=0.05)
            visitor.wait_for("has saved epoch 1")
            visitor.settle("logged-0")
            assert visitor.plot("logged-0", "plot.data[0].y.length") == 2
        visitor.wait_for("Test accuracy")
        visitor.page.locator(".st-key-warned button:visible").click()
        visitor.wait_for("All rows point one way")
        visitor.go("Embeddings", "embedding")
        visitor.wait_for("magnifies noise")
        visitor.click_node("embedding", 5)
        eventually(lambda: watch.run.selection())
        visitor.page.wait_for_url(f"**node={watch.run.selection()[0]}*")

        trained(visitor, "/lab/?graph=karate&method=hardness&hardness=3&epochs=2&hidden=8")
        assert "Hardness on Karate club" in visitor.text()


def test_one_button_retrains_with_the_suggested_change(visit):
    link = "/?graph=generated:nodes=150&method=grace&hidden=16&epochs=6&edge_drop=0&feature_mask=0"
    visitor = trained(visit(), link)
    visitor.go("Health")
    visitor.wait_for("The views are all but equal")
    visitor.page.locator(".st-key-remedy-views_too_weak button").click()
    visitor.wait_for("Raw-feature baseline")
    visitor.go("Health")
    visitor.wait_for("two views lie")
    assert "all but equal" not in visitor.text()


@contextmanager
def jupyter(folder):
    """A real server on loopback, under a host name and a base URL of its own, with one kernel."""
    port = free_port()
    options = [f"--port={port}", "--ip=127.0.0.1", "--no-browser", "--allow-root"]
    options += ["--ServerApp.base_url=/user/me/", "--IdentityProvider.token=secret"]
    options.append("--ServerApp.local_hostnames=hub.localhost")
    env = os.environ | {
        f"JUPYTER_{kind}_DIR": str(folder) for kind in ("RUNTIME", "CONFIG", "DATA")
    }
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyter_server", *options], env=env, cwd=folder
    )
    client = BlockingKernelClient()
    try:
        eventually(lambda: listens(port))
        url = f"http://127.0.0.1:{port}"
        with urllib.request.urlopen(f"{url}/user/me/api/kernels?token=secret", b"{}") as answer:
            client.load_connection_file(folder / f"kernel-{json.load(answer)['id']}.json")
        client.start_channels()
        client.wait_for_ready(90)
        yield f"http://hub.localhost:{port}", client
    finally:
        client.stop_channels()
        server.terminate()
        server.wait(60)


def outputs(client, code):
    messages = []
    reply = client.execute_interactive(code, timeout=180, output_hook=messages.append)
    assert reply["content"]["status"] == "ok", reply["content"]
    return [each["content"]["data"] for each in messages if "data" in each["content"]]


def test_a_notebook_shows_a_run_and_embeds_the_dashboard_through_the_proxy(browser, tmp_path):
    with jupyter(tmp_path) as (url, client):
        code = "import gclviz; run = gclviz.train('karate', epochs=2, hidden=8); run"
        assert "Before training" in outputs(client, code)[0]["text/html"]
        frame = outputs(client, "address = run.show()")[0]["text/html"]
        assert "/user/me/proxy/absolute/" in frame
        assert hosts.host_key() not in frame

        visitor = Visitor(browser, url)
        visitor.page.goto(f"{url}/user/me/api/status?token=secret")

        address = frame.split('src="')[1].split('"')[0].replace("&amp;", "&")
        visitor.open(address.replace("gclviz/host", "runs").partition("?")[0])
        assert "There is no run yet" in visitor.text()  # without the key, it is a guest

        visitor.page.set_content(frame.replace('src="', f'src="{url}'))
        inside = visitor.page.frame_locator("iframe")
        inside.locator('[data-chart="graph"][data-paints]').wait_for()
        inside.get_by_role("textbox", name="Selection").fill("33")
        inside.get_by_role("textbox", name="Selection").press("Enter")
        eventually(lambda: "33" in outputs(client, "run.selection()")[0]["text/plain"])
        visitor.context.close()
