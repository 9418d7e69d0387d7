"""What a voice may do at each time: the rules that the sampler holds the network to."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any, cast

import numpy as np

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
    COUNTS,
    EVENT,
    FINENESS,
    FOREVER,
    OFFBEAT_LEVELS,
    PHRASE,
    SETTING,
    Stream,
)
from ritornello.models.theme.generation.brief import Brief, Voice
from ritornello.models.theme.generation.difficulty import LEVELS, grid_of
from ritornello.models.theme.generation.rules import (
    ANY_TONE,
    GUIDE,
    MAY_STRIKE,
    MUST_STRIKE,
    NEVER_STRIKE,
    Rules,
)
from ritornello.models.theme.network.answers import has_hands
from ritornello.models.theme.plan.entries import anchors_of
from ritornello.models.theme.plan.lending import PERIOD
from ritornello.music.cadences import CADENCES
from ritornello.music.chords import Chord, classes_to_mask
from ritornello.music.instruments import Seat
from ritornello.music.keys import MODES, Key
from ritornello.music.notes import LEFT, LOWEST_KEY, Bools, Ints

_LOWEST_CEILING = 63 - LOWEST_KEY  # under a low melody there would be too little room
_LEADING_HOME = classes_to_mask((0, 2, 3, 4, 7, 10, 11))  # the degrees before a closing tonic
_LEADING_NOTE = 1 << 11
_PENTATONIC = classes_to_mask((0, 2, 4, 7, 9))
_BRISK = 108  # quarters a minute: from here up, sixteenths are too much for a bass player
_NEAR_SKELETON = 7  # semitones
_HAND_FOR_TUNE = 9  # semitones under a tune within which the same hand can add notes


def rules_of(voice: Voice, brief: Brief, *, in_choir: bool) -> Rules:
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
    if brief.is_articulated:  # the user's idiom may well leap from a dissonance
        rules = rules._replace(strictness=0.4)
    if voice.skeleton.size and not voice.imitates.size:
        rules = rules._replace(repeating=2.5)
    if voice.is_line:
        rules = rules._replace(fingers=1, repeating=1.5 * (not brief.is_articulated))
    if voice.is_line or setting[SETTING.is_line]:
        rules = rules._replace(
            leap=7 if instrument.family == "voice" else 12 if voice.seat.role != "tune" else 9
        )
    if not rules.has_hands:
        rules = rules._replace(span=28 if "guitar" in instrument.family else 36)
    if level.is_diatonic:
        scale = Key.of(0, mode=MODES[setting[SETTING.mode]]).scale
        rules = rules._replace(scale=_on_keys(classes_to_mask(scale), setting))
    follows = in_choir and voice.seat.role != "tune"
    if follows:
        return rules._replace(leads_voices=True, doubling=2.5)
    return rules._replace(doubling=1.5 * (voice.seat.role == "inner" and instrument.is_line))


def guide_of(
    voice: Voice, written: Sequence[tuple[Seat, Stream]], brief: Brief, *, in_choir: bool
) -> Table:
    """Each rule may overrule those before it."""
    guide = _Guide(voice, written, brief, in_choir)
    if guide.leads:
        guide.shape_phrases()
    if guide.leads and brief.syncopation:
        guide.syncopate()
    guide.follow_chords()
    if guide.leads and brief.is_pentatonic:
        guide.keep_to_five_notes()
    if voice.figures.size or voice.is_line or voice.seat.role == "bass":
        guide.carry_bass()
    _keep_rhythms(guide.table, voice.stream, guide.number)
    _keep_clear(guide.table, voice, written)
    if voice.main_notes.size:
        guide.keep_to_main_notes()
    if voice.skeleton.size:
        guide.keep_to_skeleton()
    guide.close()
    return guide.table


class _Guide:
    """A guide in the making. Its other arrays also have a row for each slot."""

    def __init__(
        self, voice: Voice, written: Sequence[tuple[Seat, Stream]], brief: Brief, in_choir: bool
    ) -> None:
        self.voice, self.written, self.brief, self.in_choir = voice, written, brief, in_choir
        self.stream = stream = voice.stream
        self.leads = voice.seat.role in ("solo", "tune")
        self.slots = slots = np.arange(brief.end + 3 * WAIT)
        self.number = np.searchsorted(stream.bars[:-1, BAR.line], slots, side="right") - 1
        self.bars = bars = stream.bars[self.number]
        self.place = slots - bars[:, BAR.downbeat]
        self.beats = self.place % bars[:, BAR.beat] == 0
        self.plays = (bars[:, BAR.onsets] != 0) & (slots >= brief.start) & (slots < brief.end)
        chords = stream.chords[np.searchsorted(stream.chords[:, CHORD.start], slots, "right") - 1]
        self.is_known = (chords[:, CHORD.root] >= 0) & (voice.seat.role != "drums")
        self.changes = self.is_known & (chords[:, CHORD.start] == slots)
        self.tones, self.bass, self.scales = (
            np.where(self.is_known, _on_keys(degrees, stream.setting), ANY_TONE)
            for degrees in (
                chords[:, CHORD.tones],
                1 << chords[:, CHORD.bass].clip(0),
                _scales(stream, chords, bars),
            )
        )
        if self.is_known.any():  # an upbeat has no chord, yet is in the key
            first = self.is_known.argmax()
            self.scales[:first] = self.scales[first] | _on_keys(_LEADING_NOTE, stream.setting)
        self.table = table = np.zeros((len(slots), len(GUIDE)), np.int32)
        table[:, [GUIDE.tones, GUIDE.top_tones, GUIDE.ceiling]] = ANY_TONE, ANY_TONE, REST
        table[:, GUIDE.chord], table[:, GUIDE.scale] = self.tones, self.scales
        self.onset = table[:, GUIDE.onset]
        grid = grid_of(brief, stream.bars[-3])
        if brief.is_stock and voice.seat.instrument.family == "bass" and brief.bpm > _BRISK:
            grid = max(grid, 2 * SIXTEENTH)
        self.onset[:] = self.plays & _on_grid(self.place, bars[:, BAR.fineness], grid)
        if brief.difficulty == "beginner":
            self.onset *= self.beats | (voice.seat.role != "bass")
            self._strike(self.place == 0)

    def _strike(self, times: Any) -> None:
        self.onset[times] *= np.where(self.onset[times] == MAY_STRIKE, MUST_STRIKE, 1)

    def shape_phrases(self) -> None:
        """A phrase begins on its upbeat, and arrives on its chord. A period ends at rest."""
        stream, brief, table = self.stream, self.brief, self.table
        phrases, opening = stream.phrases[1:].tolist(), anchors_of(stream)[0][:1].sum()
        for (start, arrival, cadence, goal), (after, *_) in pairwise(phrases):
            if brief.start <= start < brief.end and (self.place[start] or start == brief.start):
                downbeat = start + -self.place[start] % self.bars[start, BAR.length]
                is_firm = (start == brief.start or self.in_choir) and downbeat < len(table)
                self._strike([start, downbeat][: 1 + is_firm])
            if cadence <= 0 or not brief.start <= arrival < brief.end:
                continue
            self._strike(arrival)
            tonic = _on_keys(1 << goal, stream.setting) & self.tones[arrival]
            is_perfect = CADENCES[cadence] == "perfect" and tonic
            table[arrival, GUIDE.top_tones] = tonic if is_perfect else self.tones[arrival]
            if not stream.setting[SETTING.is_line]:
                continue
            if is_perfect:
                before = slice(max(arrival - self.bars[arrival, BAR.beat], 0), arrival)
                near = _on_keys(_raised(_LEADING_HOME, goal), stream.setting) & self.scales[before]
                table[before, GUIDE.top_tones] = np.where(near, near, ANY_TONE)
            if arrival < after < FOREVER and (self.number[arrival] + 1 - opening) % PERIOD == 0:
                is_accompanied = brief.is_stock and stream.setting[SETTING.ensemble] > 1
                hold = min(after - arrival, WAIT if is_accompanied else SLOTS_PER_QUARTER)
                table[arrival, GUIDE.hold] = hold
                self.onset[arrival + 1 : arrival + hold] = NEVER_STRIKE

    def syncopate(self) -> None:
        """A bar with a new rhythm strikes one of its beats half a beat early, and holds it.

        In 2/4 the beats are eighths, as in a rag.
        """
        bars, arrivals = self.stream.bars[:-2], self.stream.phrases[:, PHRASE.arrival]
        is_new = (bars[:, BAR.rhythm_lag] <= 0) & (bars[:, BAR.beat] % 9 > 0)
        is_new &= self.brief.rng.random(len(bars)) < self.brief.syncopation
        for line, length in bars[is_new][:, [BAR.line, BAR.length]].tolist():
            half = SIXTEENTH * (1 + (length > 2 * SLOTS_PER_QUARTER))
            beat = line + 2 * half * int(self.brief.rng.choice([1, 2, 2, 3]))
            closes = ((arrivals >= line) & (arrivals < line + length)).any()
            if self.plays[line] and beat < line + length and not (closes or self.changes[beat]):
                self.onset[beat - half : beat + half] = NEVER_STRIKE
                self.onset[beat - half], self.table[beat - half, GUIDE.hold] = MUST_STRIKE, 2 * half
                self.onset[beat + half] = max(self.onset[beat + half], MAY_STRIKE)

    def follow_chords(self) -> None:
        bars, beats, changes = self.bars, self.beats, self.changes
        onsets = COUNTS[bars[:, BAR.onsets].clip(0)]
        is_slow = (onsets > 0) & (onsets * bars[:, BAR.beat] <= bars[:, BAR.length])
        stress = 4 * beats + 8 * changes + 10 * (is_slow & beats)
        is_alone = self.stream.setting[SETTING.ensemble] < 2  # so the chords are in its hands
        stress += (12 if is_alone or not self.leads else 3) * self.brief.keeps_chords * beats
        self.table[:, GUIDE.unchordal] = stress + (0 if self.leads else 5 + 10 * beats)
        is_strict = self.in_choir or LEVELS[self.brief.difficulty].fingers <= 2
        if is_strict or self.brief.keeps_chords:
            is_free = self.leads and not self.in_choir
            held_to = changes | (beats & (not is_free)) | (is_strict & (self.place == 0))
            self.table[held_to, GUIDE.tones] = self.tones[held_to]
            self._strike(changes & ((not is_free) | (is_strict & (self.place == 0))))
        if self.voice.figures.size:
            self.table[:, GUIDE.tones] = self.tones

    def keep_to_five_notes(self) -> None:
        """They are all at rest over any chord, so the tune may leap among them."""
        is_minor, tonic = np.divmod(self.bars[:, BAR.local_key].clip(0), 12)
        five = _on_keys(_raised(_PENTATONIC, (tonic + 3 * is_minor) % 12), self.stream.setting)
        clashes = _raised(self.tones, 1) & ~self.tones
        notes = self.tones | five & self.scales & ~clashes
        self.table[:, GUIDE.scale] = self.table[:, GUIDE.chord] = notes

    def carry_bass(self) -> None:
        """Unless there is a bass already, each chord begins on its own."""
        if any(seat.role == "bass" for seat, _ in self.written):
            return
        downbeats = self.is_known & (self.place == 0)
        is_first = downbeats & (self.slots < self.brief.start + self.bars[:, BAR.length])
        begins = self.changes | is_first
        self._strike(downbeats & begins)
        if not self.voice.figures.size:
            self.table[begins, GUIDE.top_tones] = self.bass[begins]

    def keep_to_main_notes(self) -> None:
        """Between them, a singer only repeats a note with the tune, or passes on by step."""
        table, slots, (times, keys, lowest, highest) = self.table, self.slots, self.voice.main_notes
        latest = (np.searchsorted(times, slots, "right") - 1).clip(0)
        is_free = ~np.isin(slots, times)
        if self.in_choir:
            beat, sung = self.bars[-1, BAR.beat], self.written[0][1].events[EVENT.time]
            lead_in = beat // 3 if beat % 9 == 0 else np.minimum(np.diff(times) // 2, beat)
            is_free &= np.isin(slots, (times[1:] - lead_in)[(lowest != highest)[:-1]])
            self.onset *= is_free | np.isin(slots, [*times, *sung])
            table[:, GUIDE.like : GUIDE.keeps_figure + 1] = 0
        table[:, GUIDE.floor] = np.where(is_free, lowest[latest], keys[latest])
        table[:, GUIDE.ceiling] = np.where(is_free, highest[latest], keys[latest])
        table[times, GUIDE.top_tones] = table[times, GUIDE.tones] = 1 << keys % 12
        is_on_time = self.changes & (self.bars[:, BAR.offbeat] < OFFBEAT_LEVELS - 2)
        self._strike(times[self.in_choir | is_on_time[times]])

    def keep_to_skeleton(self) -> None:
        table, skeleton = self.table, self.voice.skeleton
        times, keys, is_given = skeleton[[EVENT.time, EVENT.key, EVENT.given]]
        self.onset[np.isin(self.number, self.number[times])] = NEVER_STRIKE
        self.onset[times], table[times, GUIDE.hold] = MUST_STRIKE, skeleton[EVENT.length]
        leeway = _NEAR_SKELETON * (1 - is_given)
        table[times, GUIDE.floor], table[times, GUIDE.ceiling] = keys - leeway, keys + leeway
        table[times, GUIDE.top_tones] = np.where(is_given, 1 << keys % 12, ANY_TONE)
        given = times[is_given > 0]
        table[given, GUIDE.chord] = table[given, GUIDE.scale] = ANY_TONE

    def close(self) -> None:
        """The last chord, and how long a note may last before the next that is due."""
        table, brief, onset, setting = self.table, self.brief, self.onset, self.stream.setting
        onset[brief.end :] = MAY_STRIKE  # it is never written, but the last note can lead there
        if (last := brief.closing) is not None:
            onset[last], onset[last + 1 :] = MUST_STRIKE * self.plays[last], NEVER_STRIKE
            table[last, [GUIDE.tones, GUIDE.hold, GUIDE.keeps_figure]] = (
                self.tones[last],
                LONGEST,
                0,
            )
            if self.leads and (tonic := _on_keys(1, setting) & self.tones[last]):
                table[last, GUIDE.top_tones] = tonic  # typed chords may well end on another root
            if self.voice.seat.role == "bass" and not self.voice.main_notes.size:
                table[last, GUIDE.top_tones] = self.bass[last]
                table[last, GUIDE.ceiling] = min(
                    table[last, GUIDE.ceiling], setting[SETTING.low] + 14
                )
        stops = (
            onset == MUST_STRIKE if setting[SETTING.is_line] else self.changes & brief.keeps_chords
        )
        times = np.append(np.flatnonzero(stops[: brief.end]), brief.end)
        following = times[np.searchsorted(times[:-1], self.slots, side="right")]
        table[:, GUIDE.limit] = np.clip(following - self.slots, 1, LONGEST)


def _scales(stream: Stream, chords: Table, bars: Table) -> Ints:
    """At each time, the local key's scale, as degrees, with those that the chord alters."""
    local, setting = bars[:, BAR.local_key], stream.setting
    modes = np.where(
        (local < 0) | (local == 12 * setting[SETTING.minor]), setting[SETTING.mode], local // 12
    )
    cases = modes * 12 + local.clip(0) % 12 << 16 | chords[:, CHORD.root].clip(0) << 12
    kinds, kind = np.unique(cases | chords[:, CHORD.tones].clip(0), return_inverse=True)
    scales = np.array(
        [
            _scale_under(*divmod(case >> 16, 12), case >> 12 & 15, case & ANY_TONE)
            for case in kinds.tolist()
        ]
    )
    return cast(Ints, scales[kind])


@cache
def _scale_under(mode: int, tonic: int, root: int, tones: int) -> int:
    scale = set(Key.of(tonic, mode=MODES[mode]).scale)
    chord = Chord(root, tones, root)
    is_diminished = 6 in chord.steps and 7 not in chord.steps
    for step, note in zip(chord.steps, chord.pitch_classes, strict=True):
        if note not in scale:
            is_raised = step in (2, 4, 7, 9, 11) or (step == 0 and is_diminished)
            scale -= {(note + (-1 if is_raised else 1)) % 12}
    if MODES[mode] == "minor" and tones >> (tonic + 11) % 12 & 1:
        scale |= {(tonic + 9) % 12}  # on the way up to the leading note
    return classes_to_mask(scale) | tones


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


def _keep_clear(guide: Table, voice: Voice, written: Sequence[tuple[Seat, Stream]]) -> None:
    """Stay under the tune."""
    seat, ceiling = voice.seat, guide[:, GUIDE.ceiling]
    for other, stream in written if seat.role != "drums" else ():
        notes = sounding_events(stream.events)
        if not notes.size or other.role == "drums":
            continue
        tops = notes[:, np.diff(notes[EVENT.time], prepend=-1) != 0]
        latest = (np.searchsorted(tops[EVENT.time], np.arange(len(guide)), "right") - 1).clip(0)
        keys, is_same_player = tops[EVENT.key, latest], other.name == seat.name
        if other.role == "tune" and is_same_player:
            np.minimum(ceiling, keys - 1, out=ceiling)
            guide[:, GUIDE.reach] = (
                REST if voice.hand == LEFT else np.maximum(keys - _HAND_FOR_TUNE, 1)
            )
        elif other.role == "tune" and (
            other.instrument.middle >= seat.instrument.middle or voice.figures.size
        ):
            np.minimum(ceiling, np.maximum(keys, _LOWEST_CEILING), out=ceiling)
