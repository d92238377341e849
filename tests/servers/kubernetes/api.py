"""A client for the API server that `with-servers` starts."""

import json
import os
import pathlib
import ssl
import time
import urllib.error
import urllib.request


class ApiError(Exception):
    def __init__(self, status, text):
        super().__init__(f"{status}: {text}")
        self.status = status


class Api:
    def __init__(self):
        self.server = os.environ["KUBE_SERVER"]
        self.token = pathlib.Path(os.environ["KUBE_TOKEN_FILE"]).read_text()
        self.tls = ssl.create_default_context(cafile=os.environ["KUBE_CA_FILE"])

    def call(self, method, path, body=None, content_type="application/json"):
        request = urllib.request.Request(
            self.server + path,
            data=None if body is None else json.dumps(body).encode(),
            headers={"Authorization": f"Bearer {self.token}", "Content-Type": content_type},
            method=method,
        )
        try:
            with urllib.request.urlopen(request, context=self.tls, timeout=60) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            raise ApiError(error.code, error.read().decode()) from None

    def get(self, path):
        return self.call("GET", path)

    def create(self, path, body):
        return self.call("POST", path, body)

    def patch(self, path, operations):
        return self.call("PATCH", path, operations, "application/json-patch+json")

    def delete(self, path):
        """At once: no kubelet is there to end a bound Pod's grace period."""
        return self.call("DELETE", path + "?gracePeriodSeconds=0")


def wait_for(what, probe, timeout_s=90):
    """Returns the first true value of probe()."""
    deadline = time.monotonic() + timeout_s
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.2)
    return value
