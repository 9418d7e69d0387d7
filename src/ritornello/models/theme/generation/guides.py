"""What a voice may do at each time: the rules that the sampler holds the network to."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from ritornello.models.theme.encoding.events import sounding_events
from ritornello.models.theme.encoding.grid import (
    KEYS,
    LONGEST,
    REST,
    SIXTEENTH,
    SLOTS_PER_QUARTER,
    WAIT,
    Table,
)
from ritornello.models.theme.encoding.tables import (
    BAR,
    CHORD,
    EVENT,
    FINENESS,
    FOREVER,
    PHRASE,
    SETTING,
    Stream,
)
from ritornello.models.theme.generation.brief import Brief, Voice
from ritornello.models.theme.generation.choices import (
    ANY_TONE,
    GUIDE,
    MAY_STRIKE,
    MUST_STRIKE,
    NEVER_STRIKE,
    Rules,
)
from ritornello.models.theme.generation.difficulty import LEVELS, grid_of
from ritornello.models.theme.network.answers import has_hands
from ritornello.models.theme.plan.entries import anchors_of
from ritornello.models.theme.plan.lending import PERIOD
from ritornello.music.cadences import CADENCES
from ritornello.music.chords import classes_to_mask
from ritornello.music.instruments import Seat
from ritornello.music.keys import MODES, Key
from ritornello.music.notes import LEFT, LOWEST_KEY, Bools, Ints

_LOWEST_CEILING = 63 - LOWEST_KEY  # under a low melody there would be too little room
_ROOT_AND_THIRDS = 0b11001
_NEAR_SKELETON = 7  # semitones
_HAND_FOR_TUNE = 9  # semitones under a tune within which the same hand can add notes


def rules_of(voice: Voice, brief: Brief, *, in_choir: bool, is_last: bool) -> Rules:
    level, instrument, setting = (
        LEVELS[brief.difficulty],
        voice.seat.instrument,
        voice.stream.setting,
    )
    rules = Rules(
        level.span, level.fingers, has_hands(setting), grid_of(brief, voice.stream.bars[-3])
    )
    if instrument.is_drum:
        return rules._replace(span=KEYS, fingers=4)
    rules = rules._replace(is_square=level.fingers <= 2)
    if not rules.has_hands:
        rules = rules._replace(span=28 if "guitar" in instrument.family else 36)
    if level.is_diatonic:
        scale = Key.of(0, mode=MODES[setting[SETTING.mode]]).scale
        rules = rules._replace(scale=_on_keys(classes_to_mask(scale), setting))
    follows = in_choir and voice.seat.role != "tune"
    if follows:
        return rules._replace(leads_voices=True, doubling=8.0 if is_last else 2.5)
    return rules._replace(doubling=1.5 * (voice.seat.role == "inner" and instrument.is_line))


def guide_of(
    voice: Voice, written: Sequence[tuple[Seat, Stream]], brief: Brief, *, in_choir: bool
) -> Table:
    stream, role = voice.stream, voice.seat.role
    size = brief.end + 3 * WAIT
    guide = np.zeros((size, len(GUIDE)), np.int32)
    guide[:, [GUIDE.tones, GUIDE.top_tones, GUIDE.ceiling]] = ANY_TONE, ANY_TONE, REST
    onset, slots = guide[:, GUIDE.onset], np.arange(size)
    number = np.searchsorted(stream.bars[:-1, BAR.line], slots, side="right") - 1
    bars = stream.bars[number]
    place = slots - bars[:, BAR.downbeat]
    plays = (bars[:, BAR.onsets] != 0) & (slots >= brief.start) & (slots < brief.end)
    onset[:] = plays & _on_grid(place, bars[:, BAR.fineness], grid_of(brief, stream.bars[-3]))
    chords = stream.chords[np.searchsorted(stream.chords[:, CHORD.start], slots, "right") - 1]
    is_known = (chords[:, CHORD.root] >= 0) & (role != "drums")
    tones = np.where(is_known, _on_keys(chords[:, CHORD.tones], stream.setting), ANY_TONE)
    bass = np.where(
        is_known, _on_keys(1 << chords[:, CHORD.bass].clip(0), stream.setting), ANY_TONE
    )
    changes, beats = is_known & (chords[:, CHORD.start] == slots), place % bars[:, BAR.beat] == 0

    def strike(times: ArrayLike | Bools) -> None:
        onset[times] *= np.where(onset[times] == MAY_STRIKE, MUST_STRIKE, 1)  # type: ignore[index]

    if role in ("solo", "tune"):
        for start, arrival, cadence, goal in stream.phrases[1:-1].tolist():
            if brief.start <= start < brief.end and (place[start] or start == brief.start):
                strike(
                    [
                        start,
                        min(
                            start - place[start] + bars[start, BAR.length] * bool(place[start]),
                            size - 1,
                        ),
                    ][: 1 + (start == brief.start or in_choir)]
                )
            if cadence > 0 and brief.start <= arrival < brief.end:
                strike(arrival)
                tonic = _on_keys(1 << goal, stream.setting) & tones[arrival]
                is_perfect = CADENCES[cadence] == "perfect" and tonic
                guide[arrival, GUIDE.top_tones] = tonic if is_perfect else tones[arrival]
        if stream.setting[SETTING.is_line]:
            _breathe(guide, stream, number, brief)
    if brief.difficulty == "beginner":
        onset *= beats | (role != "bass")
        strike(place == 0)
    is_strict = in_choir or LEVELS[brief.difficulty].fingers <= 2
    if is_strict or brief.keeps_chords:
        is_lead = role in ("solo", "tune")
        held_to = changes if is_lead and not in_choir else (beats & is_known) | changes
        for seat, other in written if in_choir else ():
            times = other.events[EVENT.time]
            held_to[times[times < size]] |= seat.role == "tune"
        guide[held_to, GUIDE.tones] = tones[held_to]
        if in_choir or not is_lead:
            strike(changes)
    if role == "bass":
        # A singer may take the third, or the root for the third, to get out of parallels.
        either = (
            _on_keys(_raised(_ROOT_AND_THIRDS, chords[:, CHORD.root].clip(0)), stream.setting)
            & tones
        )
        guide[changes, GUIDE.top_tones] = (bass | either * in_choir)[changes]
    guide[:, GUIDE.chord] = tones if role not in ("solo", "tune") else ANY_TONE
    _keep_rhythms(guide, stream, number)
    _keep_clear(guide, voice, written, in_choir)
    if voice.skeleton.size:
        times, keys, lengths, is_given = voice.skeleton[
            [EVENT.time, EVENT.key, EVENT.length, EVENT.given]
        ]
        onset[:], onset[times], guide[times, GUIDE.hold] = NEVER_STRIKE, MUST_STRIKE, lengths
        leeway = _NEAR_SKELETON * (1 - is_given)
        guide[times, GUIDE.floor], guide[times, GUIDE.ceiling] = keys - leeway, keys + leeway
        guide[times, GUIDE.top_tones] = np.where(is_given, 1 << keys % 12, ANY_TONE)

    if (last := brief.closing) is not None:
        onset[last], onset[last + 1 :] = MUST_STRIKE * plays[last], NEVER_STRIKE
        guide[last, [GUIDE.tones, GUIDE.hold, GUIDE.keeps_figure]] = tones[last], LONGEST, 0
        guide[last, GUIDE.top_tones] = (
            bass[last] if role == "bass" else guide[last, GUIDE.top_tones]
        )
        if role == "bass":
            guide[last, GUIDE.ceiling] = min(
                guide[last, GUIDE.ceiling], stream.setting[SETTING.low] + 14
            )
    stops = (
        onset == MUST_STRIKE if stream.setting[SETTING.is_line] else changes & brief.keeps_chords
    )
    stop_times = np.append(np.flatnonzero(stops[: brief.end]), brief.end)
    following = stop_times[np.searchsorted(stop_times[:-1], slots, side="right")]
    guide[:, GUIDE.limit] = np.clip(following - slots, 1, LONGEST)
    return guide


def _breathe(guide: Table, stream: Stream, bar: Ints, brief: Brief) -> None:
    """A line rests on the cadence that ends a period, for a quarter or until its next phrase."""
    phrases, anchors = stream.phrases[1:-1], anchors_of(stream)[0]
    for (_, arrival, cadence, _), after in zip(phrases, phrases[1:, PHRASE.start], strict=False):
        is_new = cadence > 0 and brief.start <= arrival < min(after, brief.end)
        if is_new and (bar[arrival] + 1 - anchors[0]) % PERIOD == 0:
            hold = guide[arrival, GUIDE.hold] = min(SLOTS_PER_QUARTER, after - arrival)
            guide[arrival + 1 : arrival + hold, GUIDE.onset] = NEVER_STRIKE


def _on_keys(degrees: Any, setting: Table) -> Any:
    """Masks of degrees above the tonic, as masks of keys modulo 12."""
    return _raised(degrees, max(int(setting[SETTING.tonic]), 0))


def _raised(mask: Any, semitones: Any) -> Any:
    return (mask << semitones | mask >> 12 - semitones) & ANY_TONE


def _on_grid(place: Ints, fineness: Ints, grid: int) -> Bools:
    """Triplets, and anything finer than a sixteenth, come only where the plan has them."""
    plain, triplets = place % SIXTEENTH == 0, place % 4 == 0
    is_free = fineness == len(FINENESS) - 1
    in_threes = fineness == FINENESS.index(4)
    planned = np.where(
        in_threes, triplets | (place % 6 == 0), plain | is_free | (triplets & (fineness < 0))
    )
    return cast(Bools, np.where(grid > 1, place % grid == 0, planned))


def _keep_rhythms(guide: Table, stream: Stream, bar: Ints) -> None:
    """`bar` is that of each slot. A bar takes its rhythm only from one of its length that plays."""
    bars, numbers = stream.bars, np.arange(len(stream.bars))
    models = bars[numbers - bars[:, BAR.rhythm_lag].clip(0, numbers)]
    is_sound = (bars[:, BAR.rhythm_lag] <= numbers) & (models[:, BAR.onsets] != 0)
    is_sound &= (models[:, BAR.length] == bars[:, BAR.length]) & (
        models[:, BAR.line] >= stream.phrases[1, PHRASE.start] % FOREVER
    )
    lags = (bars[:, BAR.line] - models[:, BAR.line]) * is_sound
    guide[:, GUIDE.like] = lags[bar]
    guide[:, GUIDE.keeps_figure] = ((lags > 0) & (bars[:, BAR.keeps_figure] > 0))[bar]


def _keep_clear(
    guide: Table, voice: Voice, written: Sequence[tuple[Seat, Stream]], in_choir: bool
) -> None:
    """Stay under the tune; and in a choir, between one's neighbours."""
    seat, floor, ceiling = voice.seat, guide[:, GUIDE.floor], guide[:, GUIDE.ceiling]
    for other, stream in written if seat.role != "drums" else ():
        notes = sounding_events(stream.events)
        if not notes.size or other.role == "drums":
            continue
        tops = notes[:, np.diff(notes[EVENT.time], prepend=-1) != 0]
        latest = (np.searchsorted(tops[EVENT.time], np.arange(len(guide)), "right") - 1).clip(0)
        keys, is_same_player = tops[EVENT.key, latest], other.name == seat.name
        if in_choir and other.role != "tune" and other.instrument.middle < seat.instrument.middle:
            np.maximum(floor, keys + (other.role == "bass"), out=floor)
        elif in_choir:
            np.minimum(ceiling, keys - 7 * (seat.role == "bass"), out=ceiling)
            if seat.role == "inner" and other.instrument.middle - seat.instrument.middle < 8:
                np.maximum(floor, keys - 12, out=floor)
        elif other.role == "tune" and is_same_player:
            np.minimum(ceiling, keys - 1, out=ceiling)
            guide[:, GUIDE.reach] = (
                REST if voice.hand == LEFT else np.maximum(keys - _HAND_FOR_TUNE, 1)
            )
        elif (
            other.role == "tune"
            and seat.role in ("inner", "bass")
            and other.instrument.middle >= seat.instrument.middle
        ):
            np.minimum(ceiling, np.maximum(keys, _LOWEST_CEILING), out=ceiling)
