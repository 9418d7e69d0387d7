"""The duet, and `jam` on simulated MIDI ports."""

import time
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Event, Thread
from types import SimpleNamespace

import mido
import numpy as np
import pytest

import ritornello as rt
from ritornello import duet
from ritornello.duet import Stroke
from ritornello.jam import Jam

PATIENCE = 60
LONG_CHORD = [Stroke(60, 0, 600, 70), Stroke(64, 0, 600, 70)]


def on(note, velocity=80):
    return mido.Message("note_on", note=note, velocity=velocity)


def tap(hear, *notes):
    for note in notes:
        hear(on(note))
        hear(on(note, 0))


def next_sent(sent, count):
    messages = [sent.get(timeout=PATIENCE) for _ in range(count)]
    return [(message.type, message.note) for message in messages]


@contextmanager
def playing(respond, pause=0.12):
    jam, sent = Jam(respond, pause=pause), SimpleQueue()
    thread = Thread(target=jam.run, args=(sent.put, lambda turn: None))
    thread.start()
    try:
        yield jam, sent
    finally:
        jam.stop()
        thread.join()


@pytest.mark.parametrize("count", [1, 2, 5, 14])
def test_any_phrase_gets_a_playable_answer(count):
    rng, model = np.random.default_rng(count), rt.load()
    starts = 1000 + np.cumsum(rng.choice([0.01, 0.2, 0.4], count) + rng.normal(0, 0.002, count))
    phrase = [Stroke(int(rng.integers(10, 120)), start, start + 0.1, 50) for start in starts]
    reply = duet.answer(model, phrase, {}, seed=1)
    assert reply[0].start == 0 and all(note.end > note.start for note in reply)
    assert reply == duet.answer(model, phrase, {}, seed=1)


def test_a_phrase_played_to_a_click_keeps_its_bars():
    phrase = [Stroke(60 + n, 7 + n * 0.6, 7.5 + n * 0.6, 80) for n in range(6)]
    piece = duet.phrase_to_piece(phrase, 100, "3/4")
    assert piece.notes.start == pytest.approx(range(6)) and piece.bars.count == 2


def test_a_phrase_is_answered_after_its_last_release():
    def respond(phrase, progress):
        return [Stroke(n.pitch + 12, i / 50, (i + 1) / 50, 70) for i, n in enumerate(phrase)]

    with playing(respond) as (jam, sent):
        jam.hear(on(50))
        tap(jam.hear, 62)
        time.sleep(0.2)
        assert sent.empty()
        jam.hear(mido.Message("note_off", note=50))
        expected = [("note_on", 74), ("note_off", 74), ("note_on", 62), ("note_off", 62)]
        assert next_sent(sent, 4) == expected


def test_all_notes_off_at_each_lift_leaves_the_phrase_whole():
    with playing(lambda phrase, _: [Stroke(len(phrase), 0, 600, 70)]) as (jam, sent):
        for note in (60, 62, 64):
            jam.hear(on(note))
            jam.hear(mido.Message("control_change", control=123))
        assert next_sent(sent, 1) == [("note_on", 3)]


def test_a_kept_duet_has_its_tempo_and_meter_and_no_silences():
    def turn(start):
        return [Stroke(60 + n, start + n * 0.6, start + n * 0.6 + 0.5, 80) for n in range(5)]

    piece = duet.duet_to_piece(turn(7) + turn(500), turn(11.1), tempo=100, meter="3/4")
    assert (str(piece.meters[0]), piece.tempos[0].bpm, piece.bars.count) == ("3/4", 100, 6)
    assert piece.notes.start[::5] == pytest.approx([0, 6, 12])
    assert piece.notes.track[::5].tolist() == [0, 1, 0]


def test_thinking_starts_in_the_pause_and_again_if_the_phrase_goes_on():
    heard = SimpleQueue()
    with playing(lambda phrase, _: heard.put(len(phrase)) or LONG_CHORD, 600) as (jam, sent):
        for length in (1, 2):
            tap(jam.hear, 60)
            assert heard.get(timeout=PATIENCE) == length
    assert sent.empty()


@pytest.mark.parametrize(
    "cut_in", [None, on(70), mido.Message("stop"), mido.Message("control_change", control=123)]
)
def test_no_note_hangs_however_the_answer_is_cut_short(cut_in):
    with playing(lambda *_: LONG_CHORD) as (jam, sent):
        tap(jam.hear, 60)
        assert next_sent(sent, 2) == [("note_on", 60), ("note_on", 64)]
        jam.stop() if cut_in is None else jam.hear(cut_in)
        assert next_sent(sent, 2) == [("note_off", 60), ("note_off", 64)]
    assert sent.empty()


def test_its_own_notes_coming_back_are_not_a_phrase():
    jam, ended = Jam(lambda *_: [Stroke(60, 0, 0.01, 70)], pause=0.12), Event()

    def thru(message):
        jam.hear(message)
        if message.type == "note_off":
            ended.set()
            jam.stop()

    tap(jam.hear, 72)
    jam.run(thru, lambda turn: None)
    assert ended.is_set() and [note.pitch for note in jam.yours] == [72]


@pytest.fixture
def ports(monkeypatch):
    """A keyboard that plays three notes, and a synthesiser at whose first note Ctrl-C comes."""
    seen = SimpleNamespace(opened=[], sent=[])

    def send(message):
        seen.sent.append(message)
        if len(seen.sent) == 1:
            raise KeyboardInterrupt

    @contextmanager
    def open_port(name, virtual, callback=None):
        seen.opened.append((name, virtual))
        if callback:
            tap(callback, 60, 64, 67)
        yield SimpleNamespace(name=name, send=send)

    monkeypatch.setattr("ritornello.cli.jam.require", lambda extra: None)
    monkeypatch.setattr(mido, "get_input_names", lambda: ["Keys 1", "Keys 2", "Pads"])
    monkeypatch.setattr(mido, "get_output_names", lambda: ["Synth"])
    monkeypatch.setattr(mido, "open_input", open_port)
    monkeypatch.setattr(mido, "open_output", open_port)
    return seen


def test_the_command_answers_records_and_lets_go_at_ctrl_c(run, ports):
    result = run("jam", "--input", "pad", "--channel", 3, "--pause", 0.2, "--record", "duet.mid")
    assert result.code == 0, result.err
    assert ports.opened == [("Pads", False), ("Ritornello", True)]
    press, release = ports.sent
    assert (press.type, release.type, release.channel) == ("note_on", "note_off", 2)
    assert press.note == release.note
    assert rt.read("duet.mid").notes.track.tolist() == [0, 0, 0, 1]


def test_the_command_names_the_ports(run, ports):
    assert "Synth" in run("jam", "--list").out
    assert "More than one MIDI input" in run("jam", "--input", "keys").err
    assert "Choose from: Synth" in run("jam", "--output", "organ").err
    assert "no usable meter" in run("jam", "--meter", "5/7").err
    assert ports.opened == []
