"""nginx on loopback, with the configuration that docs/teaching.md gives."""

import re
import shutil
import subprocess
from contextlib import contextmanager

from benchmarks.driver import ROOT, free_port, listens
from tests.conftest import require
from tests.samples import eventually


@contextmanager
def nginx(folder, upstream):
    """Yields its port. It keeps all its files in `folder`."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    require(program, "nginx is not installed (docs/development.md)")
    guide = (ROOT / "docs" / "teaching.md").read_text("utf-8")
    location = re.search(r"```nginx\n(.*?)```", guide, re.DOTALL)[1]
    port, kinds = free_port(), ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    location = location.replace("http://127.0.0.1:8501", upstream)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} http { access_log off; "
        + "".join(f"{kind}_temp_path {kind}; " for kind in kinds)
        + f"server {{ listen 127.0.0.1:{port}; {location} }} }}"
    )
    with subprocess.Popen(
        [program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
    ) as process:
        try:
            eventually(lambda: listens(port) or process.poll() is not None)
            assert process.poll() is None, (folder / "error.log").read_text()
            yield port
        finally:
            process.terminate()
