"""Musicians' jobs on held-out music, with unpicked seeds.

python -m benchmarks.jobs [--model FILE] [--split valid] [--count 24] [ROW ...]
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

import ritornello as rt
from benchmarks.craft import PART_WRITING, print_means
from benchmarks.music import Options, command_line, print_rows, real, run
from ritornello.evaluation.craft import Measure
from ritornello.evaluation.report import opening
from ritornello.music.charts import parse_chart
from ritornello.music.chords import symbols_at
from ritornello.music.craft.triads import chords_matched, chords_matched_by_rule, symbols_matched
from ritornello.music.craft.voices import out_of_range
from ritornello.music.grid import for_scoring
from ritornello.music.instruments import instrument_of
from ritornello.music.notes import LEFT, RIGHT
from ritornello.music.parts.strand import Strand

BARS = 32
TYPED = ("C G Am F", "Am | F | C G | E7", "Dm7 G7 Cmaj7 A7", "D C G/B D", "Eb Cm Fm7 Bb7")
KEYS = ("C major", "G major", "F major", "A minor", "D minor", "D major", "E minor")
HAIR = 0.05  # quarters by which a note may be played early or late


def each(
    job: Callable[..., rt.Piece], pieces: Sequence[rt.Piece]
) -> Iterator[tuple[rt.Piece, ...]]:
    """Each piece with the job's result. A piece that is refused is named, and so counts openly."""
    for seed, piece in enumerate(pieces):
        try:
            yield piece, job(piece, seed=seed)
        except rt.RitornelloError as error:
            print(f"  Refused {piece.file_name}. {error}")


def share(truths: Sequence[bool]) -> str:
    return f"{np.mean(truths):.1%} of {len(truths)}" if len(truths) else "none to count"


def harmonize(model: rt.Model, options: Options) -> None:
    print_rows(("Published chords matched", "best of I, IV, V", "symbols", "as played", "block"))
    for name in ("old-time", "standards", "lead-sheets"):
        sheets = [opening(p, BARS) for p in real(name, options.split, options.count)]
        sheets = [sheet for sheet in sheets if sheet.chord_symbols]
        free, block = (
            list(each(partial(_harmonized, model, **asked), sheets))
            for asked in ({}, {"texture": "block"})
        )
        rule = np.mean([chords_matched_by_rule(sheet).mean() for sheet, _ in free])
        ways = (_named, free), (_played, free), (_played, block)
        ours = [np.mean([score(*pair) for pair in pairs]) for score, pairs in ways]
        gains = (f"{value:.1%} ({100 * (value - rule):+.1f})" for value in ours)
        print_rows((f"{name} ({len(free)})", f"{rule:.1%}", *gains))


def _harmonized(model: rt.Model, sheet: rt.Piece, **asked: Any) -> rt.Piece:
    return model.harmonize(_bare(sheet), **asked)


def _played(sheet: rt.Piece, song: rt.Piece) -> float:
    under = song.notes[song.notes.track != song.notes.track.min()]
    return float(chords_matched(under, sheet.chord_symbols, sheet.bars).mean())


def _named(sheet: rt.Piece, song: rt.Piece) -> float:
    return float(symbols_matched(song.chord_symbols, sheet.chord_symbols, sheet.bars).mean())


def _bare(piece: rt.Piece) -> rt.Piece:
    return piece.replace(chord_symbols=(), texts=())


def _chart_of(sheet: rt.Piece) -> str:
    """A lead sheet's bars 2 to 9, with the chord of each beat."""
    meter, labels = sheet.bars.meters[1], [symbol.label for symbol in sheet.chord_symbols]
    beats = sheet.bars.lines[1:9, None] + np.arange(0, meter.quarters, meter.beat)
    bars = np.array([*labels, "N.C."])[symbols_at(sheet.chord_symbols, beats)]
    return f"{meter} | {' | '.join(map(' '.join, bars))} |"


def chords(model: rt.Model, options: Options) -> None:
    sheets = [p for p in real("standards", options.split, options.count) if p.chord_symbols]
    for name, texts in (("typed", TYPED), ("of standards", list(map(_chart_of, sheets)))):
        for parts in ("piano", "band", "choir"):
            matched: list[bool] = []
            for seed in range(options.count):
                chart = parse_chart(text := texts[seed % len(texts)])
                meter = str(chart.meter)
                piece = model.compose(chords=text, parts=parts, bars=16, meter=meter, seed=seed)
                asked = chart.symbols(16, _first_downbeat(piece))
                matched += chords_matched(piece.notes, asked, piece.bars).tolist()
            print_rows((f"Chords {name} that are played: {parts}", share(matched)))


def _first_downbeat(piece: rt.Piece) -> float:
    """An upbeat comes before the 16 bars, whether it has a short bar or a padded one."""
    return float(piece.bars.lines[max(len(piece.bars) - 16, 0)])


def hymns(model: rt.Model, options: Options) -> None:
    def harmonized(hymn: rt.Piece, seed: int) -> rt.Piece:
        return model.harmonize(
            _bare(hymn).replace(notes=hymn.parts[0].notes), parts="choir", seed=seed
        )

    pairs = list(each(harmonized, real("hymns", options.split, options.count)))
    measures = (
        *PART_WRITING,
        Measure("Pieces in four lines", lambda p: [q.is_line for q in p.parts] == [True] * 4, ()),
        Measure("Lower voices out of range, each hymn", lambda p: out_of_range(p)[1:].sum(), ()),
        Measure("Phrases with a cadence", lambda p: [f.cadence != "none" for f in p.phrases], ()),
    )
    print_rows((f"{len(pairs)} hymn tunes", "harmonized", "as published"))
    print_means(measures, [ours for _, ours in pairs], [theirs for theirs, _ in pairs])


def _within(piece: rt.Piece, start: float, end: float) -> rt.Notes:
    notes = piece.notes + piece.drums
    return notes[(notes.start >= start - HAIR) & (notes.start < end - HAIR)]


def _struck(notes: rt.Notes) -> Counter[tuple[float, ...]]:
    return Counter(zip(notes.pitch, notes.start.round(3), notes.track, strict=True))


def band_edit(job: str, model: rt.Model, options: Options) -> None:
    """Bars 13 to 16 are written: after the first 12, or again among the first 24."""
    songs = [p for name in ("games", "band") for p in real(name, options.split, options.count // 2)]
    songs = [opening(p, 12 if job == "extend" else 24) for p in songs if p.bars.count >= 24]
    asked = {"bars": 4, "close": False} if job == "extend" else {"from_bar": 13, "to_bar": 16}
    plays, drums, anew, outside, unheard, kept = [], [], [], [], [], []
    for song, result in each(partial(getattr(model, job), **asked), songs):
        bar, start = song.bars.meters[-1].quarters, song.bars.span(12, 12)[1]
        end = start + 4 * bar if job == "extend" else song.bars.span(16, 16)[1]
        around = set(_within(song, start - 2 * bar, start).track)
        if job == "infill":
            around &= set(_within(song, end, end + 2 * bar).track)
        new = _within(result, start, end)
        plays += [track in new.track for track in around]
        drums += [track in new.track for track in around if song.tracks[track].is_drum]
        written = {track for _, _, track in _struck(new) - _struck(_within(song, start, end))}
        anew += [track in written for track in around]
        others = _within(song, 0, start) + _within(song, end + 2 * HAIR, np.inf)
        kept.append(_struck(others) <= _struck(result.notes + result.drums))
        for track in set(new.track) & set(result.notes.track):
            pitch, own = new.pitch[new.track == track], song.notes.pitch[song.notes.track == track]
            player = instrument_of(result.tracks[track].program, result.tracks[track].name)
            outside += ((pitch < player.low) | (pitch > player.high)).tolist()
            low, high = own.min(initial=player.low), own.max(initial=player.high)
            unheard += ((pitch < low) | (pitch > high)).tolist()
    print_rows(
        ("Tracks around the place that play in it", share(plays)),
        ("Of those, the drums", share(drums)),
        ("Those that have new notes there", share(anew)),
        ("New notes out of the instrument's range", share(outside)),
        ("Those also beyond what the track plays", share(unheard)),
        ("Pieces whose other notes are as given", share(kept)),
    )


def loop(model: rt.Model, options: Options) -> None:
    """A bar is scored after only the four before it, so the seam cannot be recalled."""

    def bits_after(piece: rt.Piece, bar: int, following: int) -> float:
        start, end = piece.bars.span(bar - 3, bar)
        lead_in, next_bar = (
            piece.excerpt(start, end),
            piece.excerpt(*piece.bars.span(*[following] * 2)),
        )
        joined = for_scoring(
            lead_in.replace(notes=lead_in.notes + next_bar.notes.shifted(end - start))
        )
        bits = model.note_bits([joined])[0][joined.notes.start >= end - start]
        return float(bits.mean()) if len(bits) else np.nan

    pieces = model.compose_many(options.count, parts="band", loop=True, bars=16, seed=0)
    seam, join = np.nanmean([[bits_after(p, 16, 1), bits_after(p, 8, 9)] for p in pieces], axis=0)
    print_rows(
        ("Bits a note in the next bar", f"{seam:.2f} at the seam", f"{join:.2f} after bar 8")
    )


def _no_shorter(lines: Sequence[rt.Notes], quarters: float) -> bool:
    """Notes may be played a little detached."""
    gaps = np.concatenate([np.diff(line.start) for line in lines])
    is_spaced = ((gaps < HAIR) | (gaps > quarters - HAIR)).all()
    return bool(is_spaced and all((line.length > 0.75 * quarters).all() for line in lines))


def _hands(piece: rt.Piece) -> list[rt.Notes]:
    return [hand for side in (RIGHT, LEFT) if len(hand := piece.notes[piece.notes.hand == side])]


def beginner(model: rt.Model, options: Options) -> None:
    rules = {
        "One note at a time in each hand": lambda piece: (
            not any(Strand("", piece.parts[0].instrument, hand).thick for hand in _hands(piece))
        ),
        "Each hand within a fifth": lambda p: all(np.ptp(hand.pitch) <= 7 for hand in _hands(p)),
        "Nothing shorter than an eighth": lambda piece: _no_shorter(_hands(piece), 0.5),
        "No pedal": lambda piece: not piece.pedals,
        "Both hands play": lambda piece: len(_hands(piece)) == 2,
    }
    pieces = [
        model.compose(difficulty="beginner", bars=8, key=KEYS[seed % len(KEYS)], seed=seed)
        for seed in range(options.count)
    ]
    print_rows(*((label, share(list(map(obeys, pieces)))) for label, obeys in rules.items()))


def limits(model: rt.Model, options: Options) -> None:
    compose = partial(model.compose_many, options.count, bars=16, seed=0)
    for shortest, quarters in (("1/8", 0.5), ("1/4", 1.0)):
        obeyed = [_no_shorter(_hands(piece), quarters) for piece in compose(shortest=shortest)]
        print_rows((f"Nothing shorter than {shortest}", share(obeyed)))
    for parts, low, high in (("violin:G3-B5", 55, 83), ("flute:D4-A4", 62, 69)):
        pitches = [piece.notes.pitch for piece in compose(parts=parts)]
        print_rows((f"Within {parts}", share([low <= p.min() <= p.max() <= high for p in pitches])))


def times(model: rt.Model, options: Options) -> None:
    """Processor time, warm, beside composing as many bars for as many parts as are written."""

    def seconds(job: Callable[..., rt.Piece], pieces: Sequence[rt.Piece]) -> float:
        job(pieces[0].replace(), seed=0)
        began = time.process_time()
        for _ in each(job, [piece.replace() for piece in pieces]):
            pass
        return (time.process_time() - began) / len(pieces)

    def composing(
        bars: int, parts: str | None, pieces: Sequence[rt.Piece]
    ) -> Callable[..., rt.Piece]:
        """Without `parts`, for each piece's own."""
        pupils = [model if parts else rt.train(piece, model=model, steps=0) for piece in pieces]
        for pupil in pupils:
            pupil.compose(bars=1)
        return lambda _, seed: pupils[seed].compose(bars=bars, parts=parts, seed=seed)

    tunes, hymns, piano, bands = (
        [
            _bare(opening(p, bars))
            for p in real(name, options.split, options.count)
            if p.bars.count >= bars
        ]
        for name, bars in (("standards", 32), ("hymns", 12), ("piano", 8), ("games", 24))
    )
    sopranos = [hymn.replace(notes=hymn.parts[0].notes) for hymn in hymns]
    rows = {
        "harmonize": (model.harmonize, tunes, 32, "voice,piano"),
        "harmonize for a choir": (partial(model.harmonize, parts="choir"), sopranos, 12, "choir"),
        "add bass and drums": (
            partial(model.add, parts="bass,drums"),
            tunes,
            32,
            "voice,bass,drums",
        ),
        "extend a piano piece": (model.extend, piano, 16, "piano"),
        "extend a band": (model.extend, bands, 16, None),
        "infill a band": (partial(model.infill, from_bar=9, to_bar=16), bands, 8, None),
        "vary a piano piece": (model.vary, piano, 32, "piano"),
    }
    for label, (job, pieces, bars, parts) in rows.items():
        ours, plain = seconds(job, pieces), seconds(composing(bars, parts, pieces), pieces)
        print_rows((label, f"{ours:.2f} s", f"{ours / plain:.1f}x composing"))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (harmonize, chords, hymns, loop, beginner, limits, times)}
    edits = {name: partial(band_edit, name) for name in ("extend", "infill")}
    run(jobs | edits, command_line(__doc__, count=24))
