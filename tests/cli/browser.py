"""Drives headless Chromium through its DevTools pipe, with nothing but the standard library."""

import json
import os
import select
import shutil
import subprocess
import tempfile

NAMES = "chromium", "chromium-browser", "google-chrome"
PATIENCE = 120  # seconds, for a machine that is also compiling
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # which containers and root cannot have; it opens only the tests' own files
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
KEY_CODES = {"Tab": 9, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowRight": 39, "ArrowDown": 40}


def find_chromium():
    return os.environ.get("SCORESWEEP_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)


class Browser:
    """One tab. `events` holds what it has reported since the page was opened."""

    def __init__(self):
        self.profile = tempfile.TemporaryDirectory()
        # Chromium reads commands from descriptor 3, and answers on 4.
        launch = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", find_chromium()]
        self.process = subprocess.Popen(
            [*launch, *FLAGS, f"--user-data-dir={self.profile.name}", "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.unread, self.sent, self.events, self.tab = b"", 0, [], {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.tab = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(domain + ".enable")

    def close(self):
        self.tab = {}
        self.send("Browser.close", {})
        try:
            self.process.communicate(timeout=PATIENCE)
        finally:
            self.process.kill()
            shutil.rmtree(self.profile.name, ignore_errors=True)  # its children may still be writing there
            self.profile.cleanup()

    def send(self, method, params):
        self.sent += 1
        message = {"id": self.sent, "method": method, "params": params, **self.tab}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")

    def receive(self):
        while b"\0" not in self.unread:
            ready = select.select([self.process.stdout], [], [], PATIENCE)[0]
            more = self.process.stdout.read(1 << 20) if ready else b""
            if not more:
                raise RuntimeError("Chromium stopped answering")
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.send(method, params)
        while (message := self.receive()).get("id") != self.sent:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def reported(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, width=1280, height=900, scheme="light", media="screen", scripts=True):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call(
            "Emulation.setEmulatedMedia", media=media, features=[{"name": "prefers-color-scheme", "value": scheme}]
        )
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.events.clear()
        load = self.call("Page.navigate", url=path.as_uri())["loaderId"]
        self.call("Page.setLifecycleEventsEnabled", enabled=True)
        while not any((e["name"], e["loaderId"]) == ("load", load) for e in self.reported("Page.lifecycleEvent")):
            self.receive()

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(answer["result"].get("description"))
        return answer["result"].get("value")

    def press(self, key):
        for kind in "rawKeyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=KEY_CODES[key])

    def point(self, x, y):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def drag(self, start, end):
        for kind, (x, y), held in ("mousePressed", start, 1), ("mouseMoved", end, 1), ("mouseReleased", end, 0):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", buttons=held, clickCount=1)

    def complaints(self):
        """Console messages, exceptions, and what the browser itself logged, such as a refused request."""
        methods = "Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded"
        return [event for method in methods for event in self.reported(method)]

    def requests(self):
        urls = [event["request"]["url"] for event in self.reported("Network.requestWillBeSent")]
        return [url for url in urls if not url.startswith("data:")]
