"""The sampler and mixer. A font of sine waves makes every pitch and level easy to work out."""

import struct
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import ritornello as rt
from ritornello.music.piece import Event, Pedal, Tempo, Track
from ritornello.render.audio import PEAK, SAMPLE_RATE, piece_to_samples
from ritornello.render.sound.soundfont import GENERATORS

DRY = Event(0, b"\xb0\x5b\0")
SECONDS = (Tempo(0, 60),)
# Each preset plays 480 Hz on middle C, but for these generators.
PRESETS = {
    (0, 0): {},
    (0, 40): {"semitones": 12},
    (0, 41): {"attenuation": 250},  # 10 dB
    (0, 42): {"release": 2400},  # 4 seconds
    (0, 43): {"attack": -2400, "release": 0},
    (8, 0): {"semitones": -12},
    (128, 0): {"semitones": 24, "release": 2400, "choke_group": 1},
}


def sine_font():
    def chunk(name, body):
        return name + struct.pack("<I", len(body)) + body

    def rows(form, values):
        return b"".join(struct.pack(form, *row) for row in values)

    zones = [{"looping": 1, **own, "sample": 0} for own in PRESETS.values()]
    numbers = range(len(zones) + 1)
    tables = {
        b"phdr": rows("<20x3H12x", ((p, b, n) for n, (b, p) in enumerate([*PRESETS, (0, 0)]))),
        b"pbag": rows("<H2x", zip(numbers)),
        b"pmod": bytes(10),
        b"pgen": rows("<2H", ((41, n) for n in numbers)),
        b"inst": rows("<20xH", zip(numbers)),
        b"ibag": rows("<H2x", zip(np.cumsum([0, *map(len, zones)]))),
        b"imod": bytes(10),
        b"igen": rows("<Hh", ((GENERATORS.index(g), z[g]) for z in zones for g in z)),
        b"shdr": rows("<20x5IBb2H", [(0, 200, 50, 150, 24_000, 60, 0, 0, 1)] * 2),
    }
    wave = (20_000 * np.sin(2 * np.pi * np.arange(200) / 50)).astype("<i2").tobytes()
    lists = [
        b"sdta" + chunk(b"smpl", wave),
        b"pdta" + b"".join(map(chunk, tables, tables.values(), strict=True)),
    ]
    return chunk(b"RIFF", b"sfbk" + b"".join(chunk(b"LIST", body) for body in lists))


@pytest.fixture(autouse=True)
def font(tmp_path_factory, monkeypatch, cache):
    path = tmp_path_factory.mktemp("font") / "sines é.sf2"
    path.write_bytes(sine_font())
    monkeypatch.setenv("RITORNELLO_SOUNDFONT", str(path))
    return path


def solo(rows, *events, **fields):
    """Times are in seconds, and an event is a time and hexadecimal bytes."""
    events = (DRY, *(Event(time, bytes.fromhex(text)) for time, text in events))
    return rt.Piece(
        rt.Notes.from_rows(rows), tempos=SECONDS, tracks=(Track(events=events),), **fields
    )


def span(samples, start, end):
    return samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]


def hertz(samples, start, end):
    heard = span(samples, start, end).sum(axis=1)
    return abs(np.fft.rfft(heard, SAMPLE_RATE)).argmax()


def level(samples, start, end):
    return span(samples, start, end).std()


def band():
    tune = rt.Notes([72, 74, 76, 77], [0, 0.5, 2, 3], [0.5, 1, 3, 4], track=0)
    chords = rt.Notes([55, 60, 64] * 2, [0] * 3 + [2] * 3, [2] * 3 + [4] * 3, track=1)
    tracks = (Track("../Fiddle", 40), Track("", 24, 1), Track("Kit", 0, 10, True))
    drums = rt.Notes(36, [0, 1, 2.25, 2.5], [0.1, 1.1, 2.35, 2.6], track=2)
    return rt.Piece(tune + chords, tracks=tracks, drums=drums, swing=0.6)


def test_forty_parts_on_three_ports_each_play_their_own_instrument():
    order = np.arange(40)
    tracks = [Track("", 40 * (n % 3 == 0), n % 16, port=n // 16) for n in order.tolist()]
    notes = rt.Notes(60, order / 8, (order + 1) / 8, track=order)
    tracks = [replace(t, events=(Event(0, bytes([0xB0 | t.channel, 91, 0])),)) for t in tracks]
    samples = piece_to_samples(rt.Piece(notes, tempos=SECONDS, tracks=tuple(tracks)))
    heard = [hertz(samples, n / 8 + 0.02, (n + 1) / 8) for n in order]
    assert heard == pytest.approx(np.where(order % 3, 480, 960), abs=2)


def test_drums_sound_as_drums_on_any_channel_and_a_later_stroke_chokes_its_group():
    kit = Track("Drums", 0, 10, True, (Event(0, b"\xba\x5b\0"),))
    drums = rt.Notes([60, 48], [0, 0.5], [0.01, 0.51])
    samples = piece_to_samples(rt.Piece(rt.Notes(), tempos=SECONDS, tracks=(kit,), drums=drums))
    assert hertz(samples, 0.2, 0.4) == 1920
    spectrum = abs(np.fft.rfft(span(samples, 0.55, 0.8)[:, 0], SAMPLE_RATE))
    assert spectrum[1920] < 0.001 * spectrum[960]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ("e07f7f", 480 * 2 ** (2 / 12)),
        ("b06500 b06400 b0060c e00000", 240),  # a bend range of an octave
        ("b06500 b06400 b06301 b0060c e00000", 480 / 2 ** (2 / 12)),  # not that parameter
        ("b06500 b06402 b0064c", 960),  # coarse tuning
        ("e07f7f b07900", 480),
        ("c028", 960),
        ("c07f", 480),  # a program that the font lacks
        ("b00008 c000", 240),
        ("b00009 c028", 960),  # a bank that it lacks
    ],
)
def test_bends_tunings_and_programs_apply_from_their_moment(events, expected):
    piece = solo([(60, 0, 0.4), (60, 0.5, 1)], *((0.5, event) for event in events.split()))
    samples = piece_to_samples(piece)
    assert hertz(samples, 0, 0.4) == 480
    assert hertz(samples, 0.5, 1) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize(
    ("event", "expected"),
    [("b00732", 0.25), ("b00b40", 0.254), ("f0077f7f04010040f7", 0.254), ("b10700", 1)],
)
def test_volume_moves_a_held_note(event, expected):
    samples = piece_to_samples(solo([(60, 0, 1)], (0.5, event)))
    assert level(samples, 0.6, 0.9) / level(samples, 0.1, 0.4) == pytest.approx(expected, rel=0.01)


def test_a_sine_comes_out_pure_across_its_loop_and_across_blocks():
    heard = span(piece_to_samples(solo([(67, 0, 4)])), 0.5, 3.5)[:, 0]
    angles = np.arange(len(heard)) * 2 * np.pi * 480 * 2 ** (7 / 12) / SAMPLE_RATE
    waves = np.column_stack([np.sin(angles), np.cos(angles)])
    assert abs(heard - waves @ np.linalg.lstsq(waves, heard)[0]).max() < 0.002


def test_releasing_a_key_does_not_cut_its_next_note():
    samples = piece_to_samples(solo([(60, 0, 0.6), (60, 0.5, 1.5)]))
    assert level(samples, 1, 1.4) == pytest.approx(level(samples, 0.1, 0.4), rel=0.01)


def test_the_pedal_holds_every_note_and_the_middle_pedal_only_those_that_were_down():
    rows = [(60, 0, 0.2), (72, 0.3, 0.4), (48, 1.5, 2)]
    pedalled = piece_to_samples(solo(rows, pedals=(Pedal(0.1, 1),)))
    caught = piece_to_samples(solo(rows, (0.1, "b0427f"), (1, "b04200")))
    for samples, count in ((pedalled, 2), (caught, 1)):
        assert (level(samples, 0.5, 0.9) / level(samples, 1.6, 1.9)) ** 2 == pytest.approx(
            count, rel=0.02
        )
        assert level(samples, 1.1, 1.4) < 1e-4


def test_a_swung_eighth_sounds_late():
    samples = piece_to_samples(solo([(60, 0.5, 1)], swing=0.66))
    assert np.argmax(abs(samples[:, 0]) > 0.01) / SAMPLE_RATE == pytest.approx(0.66, abs=0.003)


def test_parts_are_seated_and_balanced_unless_the_file_does_it():
    notes = rt.Notes([76, 77, 79, 55, 57, 59], [0, 1, 2, 3, 4, 5], [1, 2, 3, 4, 5, 6])
    notes = notes.replace(track=notes.start // 3)

    def heard(*controls):
        tracks = (
            Track("", 40 + n, n, events=tuple(Event(0, bytes([0xB0 | n, *c])) for c in controls))
            for n in (0, 1)
        )
        samples = piece_to_samples(rt.Piece(notes, tempos=SECONDS, tracks=tuple(tracks)))
        return [span(samples, start, start + 0.5).std(axis=0) for start in (0.2, 3.2)]

    violin, viola = heard((91, 0))
    assert violin[0] > 1.2 * violin[1] and viola[1] > 1.2 * viola[0]
    assert abs(20 * np.log10(np.hypot(*violin) / np.hypot(*viola))) == pytest.approx(2.5, abs=0.3)
    violin, viola = heard((91, 0), (7, 100), (10, 127))
    assert violin[0] + viola[0] < 1e-9
    assert 20 * np.log10(violin[1] / viola[1]) == pytest.approx(10, abs=0.1)


def test_sound_stems_add_up_to_the_mix(tmp_path):
    mix, *stems = rt.write(band(), tmp_path / "a.wav", stems=True)
    assert [path.name for path in stems] == [
        "a-violin.wav",
        "a-acoustic-guitar-nylon.wav",
        "a-drums.wav",
    ]
    whole, *parts = (soundfile.read(path, dtype="int16")[0] for path in (mix, *stems))
    assert all(part.std() > 500 for part in parts)
    assert abs(sum(parts) - whole).max() <= 2
    assert abs(whole).max() == pytest.approx(PEAK * 32_767, abs=1)


def test_no_stem_clips_when_parts_cancel(tmp_path):
    level_and_centred = (Event(0, b"\xb0\x07\x64"), Event(0, b"\xb0\x0a\x40"))
    tracks = (Track(program=43, events=level_and_centred), Track(program=43))
    notes = rt.Notes(60, [0, 1 / 960], [1, 1 + 1 / 960], track=[0, 1])  # half a wave apart
    paths = rt.write(rt.Piece(notes, tempos=SECONDS, tracks=tracks), tmp_path / "a.wav", stems=True)
    whole, *parts = (soundfile.read(path)[0] for path in paths)
    assert abs(whole).max() < 0.5 < max(abs(part).max() for part in parts) < 1
    assert abs(sum(parts) - whole).max() < 1e-4


def test_midi_stems_have_each_note_once_and_a_shared_channels_controllers(tmp_path):
    piece = band()
    volume = Event(0, b"\xb1\x07\x20")
    silent = Track("Controls", 24, 1, events=(volume,))
    piece = piece.replace(tracks=(*piece.tracks, silent), pedals=(Pedal(0, 1, 3),))
    whole, *parts = map(rt.read, rt.write(piece, tmp_path / "a.mid", stems=True))
    notes = sum((part.notes for part in parts), rt.Notes())
    assert notes.replace(track=0, hand=0) == whole.notes.replace(track=0, hand=0)
    assert parts[2].drums.replace(track=2) == whole.drums
    assert [len(part.pedals) for part in parts] == [0, 1, 0]
    assert volume in parts[1].tracks[0].events
    assert {part.length for part in parts} == {4}


def test_stems_replace_nothing_unasked_and_never_an_input(run, tmp_path):
    rt.write(band(), "a-violin.mid")
    given = (tmp_path / "a-violin.mid").read_bytes()
    with pytest.raises(rt.RitornelloError, match=r"a-violin\.mid exists"):
        rt.write(band(), "a.mid", stems=True)
    assert len(list(tmp_path.iterdir())) == 1
    result = run("convert", "a-violin.mid", "-o", "a.mid", "-o", "a.csv", "--stems", "--force")
    assert (result.code, "is an input" in result.err) == (1, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a-violin.mid", "a.csv", "a.mid"]
    assert (tmp_path / "a-violin.mid").read_bytes() == given
    assert "has parts" in run("convert", "a.mid", "-o", "b.csv", "--stems").err


@pytest.mark.parametrize("ending", [".wav", ".flac", ".ogg", ".mp3"])
def test_a_loop_is_exactly_its_length_in_every_form(run, ending):
    rt.write(band().replace(tempos=(Tempo(0, 133),)), "a.mid")
    assert run("convert", "a.mid", "--loop", "-o", "b.mid").code == 0
    assert run("convert", "b.mid", "-o", f"b{ending}", "-o", "c.wav").code == 0
    samples, plain = (soundfile.read(name)[0] for name in (f"b{ending}", "c.wav"))
    assert len(samples) == round(4 * 60 / 133 * SAMPLE_RATE)
    assert (samples - plain).std() < 0.1 * plain.std()


def test_a_loop_sounds_as_the_middle_of_many_times_round():
    def played(times):
        starts = np.arange(times) * 0.7
        notes = rt.Notes(61, starts + 0.2, starts + 0.6)
        return rt.Piece(notes, tempos=SECONDS, tracks=(Track(program=42),))

    loop = piece_to_samples(played(1).replace(origin={"loop": True}, length=0.7))
    middle = span(piece_to_samples(played(8)), 4.9, 5.6)
    assert abs(loop - middle * PEAK / abs(middle).max()).max() < 0.005


@pytest.mark.parametrize(
    ("meters", "last", "length", "expected"),
    [
        ([(0, 4, 4)], (7, 7.5), 7.5, 8),
        ([(0, 4, 4)], (7, 8.1), 8.1, 8),
        ([(0, 4, 4)], (7, 8), 12, 12),
        ([(0, 4, 4)], (7, 8), 13.3, 8),
        ([(0, 1, 4), (1, 3, 4)], (4, 6), 6, 6),
        ([(0, 1, 4), (1, 3, 4)], (6, 7), 7, 7),
    ],
)
def test_a_loop_has_whole_bars_and_stays_one_in_midi(tmp_path, meters, last, length, expected):
    meters = tuple(rt.Meter(*meter) for meter in meters)
    piece = solo([(60, 0, 1), (62, *last)], (length, "b00700"), meters=meters, length=length)
    again = rt.read(*rt.write(rt.as_loop(piece), tmp_path / "a.mid"))
    assert (again.is_loop, again.length) == (True, expected)
    longer = again.replace(notes=again.notes + again.notes.shifted(16))
    for other in (again.excerpt(0, 2), longer):
        written = rt.read(*rt.write(other, tmp_path / "b.mid", force=True))
        assert (written.is_loop, len(written.notes)) == (False, len(other.notes))


def test_a_soundfont_is_chosen_once(run, font, monkeypatch):
    monkeypatch.delenv("RITORNELLO_SOUNDFONT")
    piece = solo([(60, 0, 1)])
    assert "GPL-2" in run("soundfont").out
    assert run("soundfont", "missing.sf2").code == 1
    assert font.name in run("soundfont", font).out
    assert hertz(piece_to_samples(piece), 0, 1) == 480
    font.unlink()
    with pytest.raises(rt.RitornelloError, match="soundfont --reset"):
        piece_to_samples(piece)
    assert "GPL-2" in run("soundfont", "--reset").out
    assert hertz(piece_to_samples(piece), 0, 1) != 480


def test_a_damaged_font_gives_sound_or_a_refusal(font):
    rng, whole, outcomes = np.random.default_rng(0), sine_font(), set()
    piece = solo([(60, 0, 0.1)])
    for _ in range(40):
        data = np.frombuffer(whole, np.uint8).copy()
        data[rng.integers(430, len(data), 12)] = rng.integers(0, 256, 12)
        font.write_bytes(data.tobytes())
        try:
            outcomes.add(bool(abs(piece_to_samples(piece)).max() <= 1))
        except rt.RitornelloError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_long_sound_reports_progress_in_little_memory_and_can_be_stopped(tmp_path):
    piece, updates = solo([(60, 0, 70)]), []
    piece_to_samples(solo([(60, 0, 1)]))
    tracemalloc.start()
    rt.write(piece, tmp_path / "a.wav", progress=updates.append)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert most < (tmp_path / "a.wav").stat().st_size
    shares = [update.done / update.total for update in updates]
    assert shares == sorted(shares) and shares[-1] == pytest.approx(1) and len(shares) > 20

    def stop(update):
        if update.done > 0.1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rt.write(piece, tmp_path / "b.mp3", stems=True, progress=stop)
    assert [path.name for path in tmp_path.iterdir()] == ["a.wav"]
