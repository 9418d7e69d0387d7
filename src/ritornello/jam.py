"""The duet on MIDI ports: listen, think during the pause, answer, and let go of every note."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import mido

from ritornello.ahead import Ahead
from ritornello.duet import PAUSE_SECONDS, THINK_AFTER_SECONDS, Stroke
from ritornello.errors import RitornelloError
from ritornello.progress import Progress

PORT_NAME = "Ritornello"
_ECHO_SECONDS = 0.05
_LONGEST_WAIT = 0.2  # Windows sees Ctrl-C only between waits
_ALL_SOUND_OFF, _ALL_NOTES_OFF = 120, 123

Respond = Callable[[list[Stroke], Progress], list[Stroke]]


class Turn(NamedTuple):
    heard: int
    answered: int
    delay: float
    """Seconds from the phrase being judged over to the answer's first note."""


class Jam:
    """`hear` and `stop` may be called from any thread; `run` does the rest in its own."""

    def __init__(self, respond: Respond, *, pause: float = PAUSE_SECONDS, channel: int = 0) -> None:
        self.respond, self.pause, self.channel = respond, pause, channel
        self.yours: list[Stroke] = []
        self.answers: list[Stroke] = []
        self._inbox: SimpleQueue[tuple[float, Any]] = SimpleQueue()
        self._stopped = False
        self._held: dict[int, Stroke] = {}
        self._phrase: list[Stroke] = []
        self._quiet_since = math.inf
        self._thinking: Ahead[list[Stroke]] | None = None
        self._to_send: deque[tuple[float, int, int]] = deque()  # time, velocity, pitch
        self._sounding: dict[int, Stroke] = {}

    def hear(self, message: Any) -> None:
        self._inbox.put((time.monotonic(), message))

    def stop(self) -> None:
        self._stopped = True
        self.hear(None)

    def run(self, send: Callable[[Any], None], on_turn: Callable[[Turn], None]) -> None:
        """Play until `stop` or Ctrl-C. However it ends, no note is left sounding."""
        self._send = send
        try:
            while not self._stopped:
                try:
                    self._take(*self._inbox.get(timeout=self._wait()))
                except Empty:
                    self._think(on_turn)
                self._play()
        finally:
            self._fall_silent()
            self._release_all(time.monotonic())

    def _wait(self) -> float:
        due = [self._to_send[0][0]] if self._to_send else []
        if self._thinking is None:
            due.append(self._quiet_since + THINK_AFTER_SECONDS)
        elif self._thinking.future.done():
            due.append(self._quiet_since + self.pause)
        return min(max(min(due, default=math.inf) - time.monotonic(), 0), _LONGEST_WAIT)

    def _take(self, now: float, message: Any) -> None:
        if message is None:
            return
        if message.type == "note_on" and message.velocity:
            if self._is_echo(message, now):
                return
            self._fall_silent()
            self._release(message.note, now)
            self._held[message.note] = Stroke(message.note, now, now, message.velocity)
            self._quiet_since = math.inf
        elif message.type in ("note_on", "note_off"):
            self._release(message.note, now)
        elif message.is_cc(_ALL_NOTES_OFF):
            # Some keyboards send this whenever the last key lifts, so the phrase stands.
            self._release_all(now)
            if self._to_send:
                self._fall_silent()
        elif message.type == "stop" or message.is_cc(_ALL_SOUND_OFF):
            self._fall_silent()
            self._release_all(now)
            self._phrase, self._quiet_since = [], math.inf

    def _is_echo(self, message: Any, now: float) -> bool:
        """A keyboard or DAW with MIDI thru sends our own notes back."""
        ours = self._sounding.get(message.note)
        return bool(ours and ours.velocity == message.velocity and now - ours.start < _ECHO_SECONDS)

    def _release(self, pitch: int, now: float) -> None:
        if pitch in self._held:
            self._phrase.append(self._held.pop(pitch)._replace(end=now))
            self.yours.append(self._phrase[-1])
            if not self._held:
                self._quiet_since = now

    def _release_all(self, now: float) -> None:
        for pitch in list(self._held):
            self._release(pitch, now)

    def _think(self, on_turn: Callable[[Turn], None]) -> None:
        quiet = time.monotonic() - self._quiet_since
        if self._thinking is None:
            if quiet >= THINK_AFTER_SECONDS:
                phrase = list(self._phrase)
                self._thinking = Ahead(lambda progress: self.respond(phrase, progress))
                self._thinking.future.add_done_callback(lambda _: self.hear(None))
        elif quiet >= self.pause and self._thinking.future.done():
            reply, now = self._thinking.future.result(), time.monotonic()
            presses = [(now + note.start, note.velocity, note.pitch) for note in reply]
            releases = [(now + note.end - 1e-4, 0, note.pitch) for note in reply]
            self._to_send = deque(sorted(presses + releases))
            self._play()
            delay = time.monotonic() - self._quiet_since - self.pause
            on_turn(Turn(len(self._phrase), len(reply), delay))
            self._phrase, self._quiet_since, self._thinking = [], math.inf, None

    def _play(self) -> None:
        while self._to_send and self._to_send[0][0] <= (now := time.monotonic()):
            _, velocity, pitch = self._to_send.popleft()
            self._let_go(pitch)
            if velocity:
                self._sounding[pitch] = Stroke(pitch, now, now, velocity)
                self._send(
                    mido.Message("note_on", channel=self.channel, note=pitch, velocity=velocity)
                )

    def _let_go(self, pitch: int) -> None:
        if pitch in self._sounding:
            self._send(mido.Message("note_off", channel=self.channel, note=pitch))
            self.answers.append(self._sounding.pop(pitch)._replace(end=time.monotonic()))

    def _fall_silent(self) -> None:
        if self._thinking is not None:
            self._thinking.drop()
        self._thinking = None
        self._to_send.clear()
        for pitch in list(self._sounding):
            self._let_go(pitch)


def port_names() -> tuple[list[str], list[str]]:
    """The inputs and the outputs."""
    with _plain_port_failures():
        return mido.get_input_names(), mido.get_output_names()


@contextmanager
def connected(jam: Jam, source: str | None, target: str | None) -> Iterator[tuple[Any, Any]]:
    """The open input and output, each by a part of its name; for None, a new virtual port."""
    inputs, outputs = port_names()
    heard, played = _chosen(source, inputs, "input"), _chosen(target, outputs, "output")
    with ExitStack() as ports:
        with _plain_port_failures():
            opened = (
                ports.enter_context(
                    mido.open_input(heard, virtual=source is None, callback=jam.hear)
                ),
                ports.enter_context(mido.open_output(played, virtual=target is None)),
            )
        yield opened


def _chosen(wanted: str | None, names: list[str], kind: str) -> str:
    if wanted is None:
        return PORT_NAME
    if wanted in names:
        return wanted
    found = {name for name in names if wanted.casefold() in name.casefold()}
    if len(found) != 1:
        cause = "More than one" if found else "No"
        choice = f"Choose from: {', '.join(names)}." if names else "Plug one in."
        raise RitornelloError(f'{cause} MIDI {kind} matches "{wanted}". {choice}')
    return found.pop()


@contextmanager
def _plain_port_failures() -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError, SystemError) as error:
        raise RitornelloError(
            f"MIDI ports cannot be opened ({error}). Close other programs that hold them. "
            "Windows has no virtual ports: name real ones with --input and --output."
        ) from error
