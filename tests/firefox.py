"""Debian's Firefox, driven through Marionette, the protocol that is built into it."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

FIREFOX = next(filter(None, map(shutil.which, ("firefox-esr", "firefox"))), None)
PULSEAUDIO = shutil.which("pulseaudio")
UP = "\ue013"
_PREFERENCES = {
    "marionette.port": 0,
    "browser.startup.page": 0,
    "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "security.dialog_enable_delay": 0,
    # It has no business with any other host.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
# Stands in for the system's dialog alone. Firefox lists the folder, and asks whether to send it.
_FOLDER_DIALOG = """
const folder = await IOUtils.getDirectory(args[0]);
const dialog = {
  QueryInterface: ChromeUtils.generateQI(["nsIFilePicker"]),
  init(context, title, mode) { this.mode = mode; },
  appendFilters() {},
  file: folder,
  open: (callback) => callback.done(Ci.nsIFilePicker.returnOK),
};
Components.manager.QueryInterface(Ci.nsIComponentRegistrar).registerFactory(
  Services.uuid.generateUUID(), "", "@mozilla.org/filepicker;1",
  { createInstance: (face) => dialog.QueryInterface(face) },
);
"""


class Firefox:
    def __init__(self, connection):
        self._stream = connection.makefile("rwb")
        self._read()
        self.call("WebDriver:NewSession", unhandledPromptBehavior="ignore")
        self.call("WebDriver:SetTimeouts", script=180_000)

    def call(self, command, **parameters):
        message = json.dumps([0, 0, command, parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert not error, error["message"]
        return result.get("value") if isinstance(result, dict) else result

    def run(self, script, *values, sandbox=None):
        """The body of an async function of `args`, in the page itself."""
        body = f"return (async (...args) => {{ {script} }})(...arguments)"
        return self.call("WebDriver:ExecuteScript", script=body, args=values, sandbox=sandbox)

    def act(self, kind, *actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.call("WebDriver:PerformActions", actions=[source])

    def drag(self, *points):
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in points)
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self.act("pointer", first, down, *rest, up)

    def click(self, selector):
        find = "await until(() => document.querySelector(args[0]));"
        [element] = self.run(f"{find} return document.querySelector(args[0])", selector).values()
        self.call("WebDriver:ElementClick", id=element)

    def press(self, *keys):
        downs = ({"type": "keyDown", "value": key} for key in keys)
        self.act("key", *downs, *({"type": "keyUp", "value": key} for key in keys[::-1]))

    def choose_folder(self, button, folder):
        self.call("Marionette:SetContext", value="chrome")
        self.run(_FOLDER_DIALOG, str(folder), sandbox="system")
        self.call("Marionette:SetContext", value="content")
        self.click(button)
        for _ in range(600):
            with suppress(AssertionError):
                return self.call("WebDriver:AcceptAlert")
            time.sleep(0.05)
        raise AssertionError("Firefox never asked about the folder")

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))


@contextmanager
def _running(command, profile):
    homes = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), str(profile))
    environment = os.environ | homes | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with subprocess.Popen(command, env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def firefox(profile):
    """With no sound card its audio clock stands still, so it gets a silent sound server."""
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    modules = ["--load=module-null-sink", "--load=module-native-protocol-unix"]
    flags = ["--headless", "--marionette", "--remote-allow-system-access", "--no-remote"]
    port = profile / "MarionetteActivePort"
    with (
        _running([PULSEAUDIO, "-n", "--exit-idle-time=-1", *modules], profile),
        _running([FIREFOX, *flags, "--profile", profile], profile) as process,
    ):
        while not (port.exists() and port.read_text()):
            assert process.poll() is None, "Firefox did not start"
            time.sleep(0.05)
        with socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection:
            yield Firefox(connection)
