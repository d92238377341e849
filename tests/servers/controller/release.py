"""The chart, installed by Helm, and its Pod's command run as a process with the account's token.
It talks through a proxy that can inject faults, and judges each write before it is made."""

import http.client
import http.server
import json
import pathlib
import re
import subprocess
import threading
import urllib.request

from cluster import api, merge, run

CHART = pathlib.Path(__file__).resolve().parents[3] / "bindings/go/controller/chart"
LEASE = "/apis/coordination.k8s.io/v1/namespaces/scaleplan/leases/scaleplan"


class Relay(http.server.BaseHTTPRequestHandler):
    def relay(self):
        release = self.server.release
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        acts = self.command != "GET" and not re.search("/(leases|events|configmaps)", self.path)
        fault = release.pick_fault(acts)
        if fault in (409, 429, 500):
            return self.refuse(fault)
        if acts:
            release.judge(self.command, self.path.partition("?")[0], body)
        headers = {
            key: self.headers[key] for key in ("Accept", "Content-Type") if self.headers[key]
        }
        headers["Authorization"] = f"Bearer {release.token}"
        server = http.client.HTTPSConnection(api.server.removeprefix("https://"), context=api.tls)
        server.request(self.command, self.path, body, headers)
        reply = server.getresponse()
        if fault == "kill":
            return release.process.kill()
        if fault == "lose the reply":
            return self.refuse(500)
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.headers["Content-Type"])
        self.end_headers()
        while data := reply.read1():
            self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay  # noqa: N815

    def refuse(self, status):
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


class Proxy(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """A killed controller leaves broken connections."""


class Release:
    def __init__(self, program, folder, judge):
        self.program, self.folder, self.judge = program, folder, judge
        self.process = self.random = self.token = None
        self.kills_left = self.kills = self.faults = self.kill_rate = 0
        proxy = Proxy(("127.0.0.1", 0), Relay)
        proxy.release = self
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        server = f"http://127.0.0.1:{proxy.server_port}"
        config = {"apiVersion": "v1", "kind": "Config", "current-context": "c"}
        config["contexts"] = [{"name": "c", "context": {"cluster": "c"}}]
        config["clusters"] = [{"name": "c", "cluster": {"server": server}}]
        (folder / "kubeconfig").write_text(json.dumps(config))

    def pick_fault(self, acts):
        if not self.random:
            return None
        if acts and self.kills_left and self.random.random() < self.kill_rate:
            self.kills_left -= 1
            self.kills += 1
            return "kill"
        if self.random.random() < (0.15 if acts else 0.02):
            self.faults += 1
            return self.random.choice([409, 429, 500, "lose the reply"])
        return None

    def install(self, **values):
        self.stop()
        values = {"image": "scaleplan-controller", **values}
        values["args"] = ["-interval=300ms", "-settle=1s", *values.get("args", [])]
        values["args"] += ["-metrics=127.0.0.1:8080", "-probes=127.0.0.1:8081"]
        helm = ["helm", "upgrade", "--install", "scaleplan", CHART, "--values=-"]
        run(*helm, "--namespace=scaleplan", "--create-namespace", text=json.dumps(values))
        self.token = run("kubectl", "create", "token", "scaleplan", "-n", "scaleplan").strip()
        files = api.get("/api/v1/namespaces/scaleplan/configmaps/scaleplan-files")["data"]
        for name, text in files.items():
            (self.folder / name).write_text(text)
        deployment = api.get("/apis/apps/v1/namespaces/scaleplan/deployments/scaleplan")
        words = deployment["spec"]["template"]["spec"]["containers"][0]["args"]
        self.words = [word.replace("/etc/scaleplan", str(self.folder)) for word in words]
        self.start()

    def spawn(self, port=8080):
        words = [
            w.replace(":8080", f":{port}").replace(":8081", f":{port + 1}") for w in self.words
        ]
        with open(self.folder / "controller.log", "a") as log:
            command = [self.program, f"-kubeconfig={self.folder}/kubeconfig", *words]
            return subprocess.Popen(command, stderr=log)

    def start(self):
        # This saves waiting for the dead leader's Lease to run out.
        merge(LEASE, {"spec": {"holderIdentity": None}})
        self.process = self.spawn()

    def revive(self):
        if self.process.poll() is not None:
            assert self.random, f"the controller ended with status {self.process.returncode}"
            self.start()

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def fetch(self, port, path):
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{port}{path}", timeout=30) as reply:
                return reply.read().decode()
        except OSError:
            return ""

    def metric(self, name, port=8080):
        found = re.search(f"^scaleplan_{re.escape(name)} (.*)", self.fetch(port, "/metrics"), re.M)
        return float(found[1]) if found else 0
