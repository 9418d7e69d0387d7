"""Time the studio in real Chromium, and the duet on simulated ports.

    python -m benchmarks.studio [click] [duet] [jam] [long [export]]

Each function returns milliseconds by name, as a list of runs.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

import mido
import numpy as np
from playwright.sync_api import Page

import ritornello as rt
from benchmarks.browser import PROBE, chromium, running_studio
from benchmarks.common import corpus_files
from ritornello import duet
from ritornello.jam import Jam
from ritornello.midi import piece_to_bytes

Timings = dict[str, list[float]]
Phrase = list[tuple[float, int, int]]
"""Seconds from its start, pitch and velocity; a release has velocity 0."""


@contextmanager
def studio_page() -> Iterator[Page]:
    """A page on a warm studio with an empty library."""
    with (
        tempfile.TemporaryDirectory() as library,
        running_studio(Path(library)) as (address, _),
        chromium() as browser,
    ):
        page = browser.new_page(base_url=address, viewport={"width": 1440, "height": 860})
        page.add_init_script(PROBE)
        while not page.request.get("/api/state").json()["isWarm"]:
            time.sleep(0.5)
        yield page


def click_to_sound(page: Page, parts: str, runs: int = 8, bars: int = 32) -> Timings:
    """From the click on Compose to the first note's start on the audio clock.

    The take is composed ahead unless the click comes at once after a change of settings.
    """
    page.goto("/#compose")
    page.get_by_label("Played by").select_option(parts)
    page.get_by_label("Bars", exact=True).fill(str(bars))
    page.get_by_role("radio", name="1", exact=True).check()
    timings: Timings = {}
    for name, first_seed, wait in [("2 s after a change", 0, 2000), ("with a change", runs, 0)]:
        for seed in range(first_seed, first_seed + runs):
            milliseconds = page.evaluate(
                """async ([seed, wait]) => {
                  const box = Object.assign(document.getElementById("seed"), { value: seed });
                  box.dispatchEvent(new Event("input"));
                  await sleep(wait);
                  struck.length = 0;
                  document.querySelector(".go button").click();
                  await until(() => struck.length);
                  return struck[0] - clicked;
                }""",
                [seed, wait],
            )
            timings.setdefault(f"click to sound, {parts}, {name}", []).append(milliseconds)
            page.get_by_role("button", name="Pause").click()
            page.locator(".score[aria-busy=false]").wait_for()
    return timings


def real_phrases(count: int, seconds: float = 3) -> list[Phrase]:
    """The openings of held-out pieces, both hands, with a player's unevenness."""
    rng, files, phrases = np.random.default_rng(0), corpus_files("valid", "piano-midi-de"), []
    for path in files[:: max(len(files) // count, 1)][:count]:
        piece = rt.read(path)
        start, end = piece.quarters_to_seconds([piece.notes.start, piece.notes.end])
        end, start = end - start[0], start - start[0] + rng.uniform(0, 0.03, len(start))
        notes = zip(start, end, piece.notes.pitch, piece.notes.velocity, strict=True)
        messages = [
            (float(at), int(pitch), int(force))
            for on, off, pitch, velocity in notes
            if on < seconds
            for at, force in [(on, velocity), (max(min(off, seconds), on + 0.02), 0)]
        ]
        phrases.append(sorted(messages))
    return phrases


def duet_delay(page: Page, phrases: list[Phrase]) -> Timings:
    """From the phrase being judged over to the answer's first note, through Web MIDI."""
    page.goto("/#duet")
    page.get_by_role("button", name="Connect a MIDI keyboard").click()
    page.get_by_label("Answer through").select_option("Simulated synth")
    play = """async ([phrase, pause]) => {
      const began = performance.now();
      for (const [at, pitch, velocity] of phrase) {
        await sleep(began + 1000 * at - performance.now());
        keyboard.send(0x90, pitch, velocity);
      }
      const over = performance.now() + 1000 * pause;
      keyboard.sent = [];
      await until(() => keyboard.sent.length);
      const answered = keyboard.sent[0].time;
      keyboard.send(0xb0, 120, 0);
      return answered - over;
    }"""
    delays = [page.evaluate(play, [phrase, duet.PAUSE_SECONDS]) for phrase in phrases]
    return {"duet in the studio, delay": delays}


def jam_delay(model: rt.Model, phrases: list[Phrase]) -> Timings:
    """The same for `jam`, and how long the answer took to compose within the pause."""
    composing, delays = [], []

    def respond(phrase, progress):
        began = time.monotonic()
        reply = duet.answer(model, phrase, {}, seed=0, progress=progress)
        composing.append(1000 * (time.monotonic() - began))
        return reply

    duet.rehearse(model, {})
    for phrase in phrases:
        jam, sent, began = Jam(respond), SimpleQueue(), time.monotonic()
        send = lambda _, sent=sent: sent.put(time.monotonic())  # noqa: E731
        thread = Thread(target=jam.run, args=(send, lambda turn: None))
        thread.start()
        for at, pitch, velocity in phrase:
            time.sleep(max(began + at - time.monotonic(), 0))
            jam.hear(mido.Message("note_on", note=pitch, velocity=velocity))
        over = time.monotonic() + jam.pause
        while (answered := sent.get()) < over - jam.pause / 2:  # a rest within the phrase
            continue
        delays.append(1000 * (answered - over))
        jam.stop()
        thread.join()
    return {"jam, delay": delays, "jam, composing an answer": composing}


def long_piece(bars: int) -> rt.Piece:
    """Held-out pieces end to end, in bars of 4/4."""
    notes = rt.Notes()
    for path in corpus_files("valid", "piano-midi-de"):
        notes += rt.read(path).notes.shifted(4 * np.ceil(notes.end.max(initial=0) / 4))
    return rt.Piece(notes.replace(track=notes.hand)).excerpt(0, 4 * bars)


def scrolling(page: Page, piece: rt.Piece, frames: int = 300) -> Timings:
    """Open a piece, then scroll its roll from end to end, with the score beside it."""
    began = time.perf_counter()
    kept = page.request.post("/api/pieces?name=long.mid", data=piece_to_bytes(piece)).json()
    page.goto(f"/#edit/{kept['piece']['id']}")
    roll = page.locator(f".roll[data-notes='{len(kept['music']['notes']['pitch'])}'] canvas")
    roll.wait_for()
    opened = time.perf_counter()
    page.locator(".score[aria-busy=false]").wait_for(timeout=300_000)
    engraved = time.perf_counter()
    times = roll.evaluate(
        """async (canvas, frames) => {
          const [roll, times] = [canvas.closest(".roll"), []];
          await sleep(1000);
          for (let frame = 0; frame <= frames; frame++) {
            roll.scrollLeft = (roll.scrollWidth * frame) / frames;
            times.push(await new Promise(requestAnimationFrame));
          }
          return times;
        }""",
        frames,
    )
    name = f"{piece.bars.count} bars, {len(piece.notes):,} notes"
    return {
        f"{name}, upload to roll": [1000 * (opened - began)],
        f"{name}, upload to score": [1000 * (engraved - began)],
        f"{name}, frame while scrolling": np.diff(times).tolist(),
    }


def editing(page: Page, runs: int) -> Timings:
    """From the key that moves a note of the open piece to the end of the frame that shows it."""
    page.get_by_role("radio", name="Edit notes").check()
    page.get_by_role("application").press("ArrowRight")
    page.evaluate(
        """() => {
          window.delays = [];
          const afterFrame = (run) => requestAnimationFrame(() => setTimeout(run));
          addEventListener("keydown", ({ timeStamp }) =>
            afterFrame(() => delays.push(performance.now() - timeStamp)));
        }"""
    )
    for run in range(runs):
        page.keyboard.press("ArrowDown" if run % 2 else "ArrowUp")
        page.wait_for_timeout(300)
    return {"the same, an edit by hand on screen": page.evaluate("delays")}


def waiting(page: Page, form: str) -> Timings:
    """How long other requests take while the open piece is exported."""
    page.locator(".score[aria-busy=false]").wait_for(timeout=300_000)
    page.get_by_label("Download").click()
    page.get_by_role("button", name=form, exact=True).click()
    delays = page.evaluate(
        """async () => {
          const delays = [];
          await until(() => document.querySelector(".job"));
          for (; document.querySelector(".job"); await sleep(50)) {
            const began = performance.now();
            await (await fetch("api/state")).text();
            delays.push(performance.now() - began);
          }
          return delays;
        }"""
    )
    return {f"the same, a request while making its {form}": delays}


def show(timings: Timings) -> None:
    for name, runs in timings.items():
        median, high, worst = np.percentile(runs, [50, 95, 100])
        print(f"{name:52} {len(runs):4} {median:8.1f} {high:8.1f} {worst:8.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["click", "duet", "jam", "long", "export"])
    parser.add_argument("--runs", type=int, default=8)
    options = parser.parse_args()
    print(f"{'milliseconds':52} runs   median      95%    worst")
    if "jam" in options.parts:
        show(jam_delay(rt.load(), real_phrases(options.runs)))
    if set(options.parts) == {"jam"}:
        return
    with studio_page() as page:
        if "click" in options.parts:
            for parts in ("piano", "band"):
                show(click_to_sound(page, parts, options.runs))
        if "duet" in options.parts:
            show(duet_delay(page, real_phrases(options.runs)))
        if "long" in options.parts:
            show(scrolling(page, long_piece(500)))
            show(editing(page, 4 * options.runs))
        if {"long", "export"} <= set(options.parts):
            for form in ("MP3", "PDF"):
                show(waiting(page, form))


if __name__ == "__main__":
    main()
