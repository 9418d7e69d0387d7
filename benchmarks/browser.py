"""A real studio process and a real browser, for the studio's benchmark and its tests."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)

# Notes when each sound is due, on the page's clock, and puts a MIDI keyboard in `window.keyboard`.
PROBE = """
window.struck = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, ...rest) {
  struck.push(performance.now() + 1000 * Math.max(when - this.context.currentTime, 0));
  start.call(this, when, ...rest);
};
// The gain of whatever each of the last voices was sent into, which is its part's.
const [connect, targets] = [AudioNode.prototype.connect, []];
AudioNode.prototype.connect = function (target) {
  if (this instanceof StereoPannerNode) targets.push(target);
  return connect.call(this, target);
};
window.gains = () => [...new Set(targets.slice(-20))].map((target) => target.gain.value).sort();
addEventListener("click", (event) => (window.clicked = event.timeStamp), true);
const input = { name: "Simulated keys" };
const output = { id: "out", name: "Simulated synth", state: "connected" };
output.send = (message) =>
  keyboard.sent.push(Object.assign(message, { time: performance.now() }));
const access = { inputs: new Map([["in", input]]), outputs: new Map([["out", output]]) };
navigator.requestMIDIAccess = async () => access;
window.keyboard = {
  sent: [],
  send: (...data) => input.onmidimessage({ data, timeStamp: performance.now() }),
  unplug: () => access.onstatechange({ port: { state: "disconnected" } }),
};
window.sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
window.until = async (holds) => {
  for (let tries = 0; !holds(); await sleep(10)) if (++tries > 12000) throw new Error(`${holds}`);
};
"""


@contextmanager
def running_studio(library: Path, *options: str) -> Iterator[tuple[str, subprocess.Popen[str]]]:
    """The address and the process of `ritornello studio`, which is killed at the end."""
    command = ["-m", "ritornello", "studio", "--no-browser", "--port", "0", "--library", library]
    with subprocess.Popen(
        [sys.executable, *command, *options], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stdout.readline().split()[-1], process
        finally:
            process.kill()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)
