"""Which notes are drum strokes: by what the file declares, and by what it calls its tracks.

General MIDI has drums on channel 10. GM2 and Yamaha's XG choose them by bank, and XG and Roland's
GS by a system-exclusive message. Any of these may come in the middle of a piece.
"""

import re

import numpy as np

from ritornello.midi import codes
from ritornello.midi.lanes import Lane
from ritornello.midi.messages import Messages
from ritornello.music.names import says, says_only
from ritornello.music.notes import Bools, Ints
from ritornello.music.tracks import CHANNELS, DRUM_CHANNEL

_XG_ON = re.compile(rb"\x43[\x10-\x1f]\x4c\0\0[\x7e\x7f]")
_OTHER_RESET = re.compile(rb"\x7e.\x09[\x01\x03]|\x41.\x42\x12[\0\x40]\0\x7f", re.DOTALL)
_GS_PART = re.compile(rb"\x41.\x42\x12([\x40\x50])([\x10-\x1f])([\x02\x15])(.)", re.DOTALL)
_XG_PART = re.compile(rb"\x43[\x10-\x1f]\x4c\x08(.)([\x04\x07])(.)", re.DOTALL)
_GS_PARTS = (9, *range(9), *range(10, 16))
_XG_DRUM_BANKS = (126, 127)

_KITS = (0, 1, 8, 16, 24, 25, 32, 40, 48, 56)  # their programs
_KIT_SOUNDS = np.isin(np.arange(128), (35, 36, 37, 38, 39, 40, 42, 44, 46, 49, 51, 57))
_DRUM = (
    r"(?:ez|bass|side)?drum(?:s|mer|set|kit)?|drms?|kit|perc(?:ussions?|s)?|kick|snares?|toms?"
    r"|hi ?hats?|hats?|hh|cymbals?|crash|ride|claps?|shakers?|tambourine|cowbell|congas?|bongos?"
    r"|bfd|battery|schlagzeug|batterie|bater[ií]a|batteria|percusi[oó]n|percussioni|trummor"
    r"|perkusja|барабаны|ударные|ドラムス?|鼓|드럼"
)
_BESIDE_DRUM = (
    r"midi|gm|track|set|rack|bass|open|closed|pedal|low|mid|high|hi|floor|main|fills?|loop|and"
    r"|[a-z]|standard|room|power|rock|pop|jazz|brush|latin|acoustic|electronic|studio|superior|addictive"
)
_TUNED = r"steel|taiko|melodic|tuned|pitched|mallets?|chromatic|timpani|hang|tongue|organ"
_PITCHED = (
    r"piano|organ|guitar|violins?|violas?|cellos?|strings|flutes?|oboes?|clarinets?|bassoons?"
    r"|horns?|trumpets?|trombones?|tuba|sax|harp|choir|voice|vocals?|melody|soprano|alto"
    r"|tenor|bass|pad|lead"
)


def find_strokes(messages: Messages, lanes: list[Lane], ports: Ints) -> Bools:
    """For each message on a lane's channel, in any track: whether it is addressed to drums."""
    declared = _declarations(messages, ports)
    channel = messages.status % CHANNELS
    strokes: Bools = channel == DRUM_CHANNEL
    if declared:
        address = ports[messages.chunk] * CHANNELS + channel
        for where, changes in declared.items():
            rows = np.flatnonzero(address == where)
            ticks, states = np.array([(0, where % CHANNELS == DRUM_CHANNEL), *changes]).T
            strokes[rows] = states[np.searchsorted(ticks, messages.tick[rows], side="right") - 1]
    for lane in lanes:
        named = _by_name(lane, messages.first[lane.rows])
        if named or (named is False and ports[lane.chunk] * 16 + lane.channel not in declared):
            first, stop = np.searchsorted(messages.chunk, [lane.chunk, lane.chunk + 1])
            strokes[first:stop][channel[first:stop] == lane.channel] = named
    return strokes


def name_tells(name: str, is_drum: bool) -> bool:
    """Whether a track's name says that it is drums, or says that it is not."""
    says_drums = says(name, _DRUM) and not says(name, _TUNED)
    return says_drums if is_drum else says(name, _PITCHED) and not says_drums


def _by_name(lane: Lane, pitches: Ints) -> bool | None:
    """A name must be borne out by the notes, as "The Drum Major" is a jig."""
    if name_tells(lane.name, True) or name_tells(lane.instrument, True):
        is_plain = says(lane.name, _DRUM) and says_only(lane.name, f"{_DRUM}|{_BESIDE_DRUM}")
        sounds_like = _KIT_SOUNDS[pitches].mean() > 0.6 and lane.program in _KITS
        return True if sounds_like or (is_plain and not lane.program) else None
    if lane.channel == DRUM_CHANNEL and name_tells(lane.name, False):
        counts = np.sort(np.bincount(pitches))
        if _KIT_SOUNDS[pitches].mean() < 0.3 and counts[-4:].sum() < 0.75 * len(pitches):
            return False
    return None


def _declarations(messages: Messages, ports: Ints) -> dict[int, list[tuple[int, bool]]]:
    """For each address that the file speaks of: the ticks from which it is drums, or is not."""
    changes: dict[int, list[tuple[int, bool]]] = {}
    rhythm: dict[int, bool] = {}  # a synthesiser's parts, where they differ from its defaults
    listens: dict[int, int] = {}
    is_bank = (messages.status & 0xF0 == codes.CONTROL) & (messages.first == codes.BANK)
    rows = messages.in_time(is_bank | (messages.status == codes.SYSEX)).tolist()
    bodies = [messages.bodies.get(row, b"") for row in rows]
    is_xg = any(map(_XG_ON.match, bodies))
    has_standard = is_xg or any(body[:1] == b"\x41" for body in bodies)
    for row, body in zip(rows, bodies, strict=True):
        first = int(ports[messages.chunk[row]]) * CHANNELS
        tick, touched = int(messages.tick[row]), set()
        if is_bank[row]:
            part, bank = first + int(messages.status[row]) % CHANNELS, messages.second[row]
            if bank == codes.GM2_DRUM_BANK or (
                bank in _XG_DRUM_BANKS and (is_xg or (not has_standard and _has_kit(messages, row)))
            ):
                rhythm[part] = True
            elif bank == codes.GM2_MELODY_BANK or is_xg or (not has_standard and rhythm.get(part)):
                # Many files set bank 0 on every channel, and still mean drums on the tenth.
                if part % CHANNELS == DRUM_CHANNEL and not bank and _has_kit(messages, row):
                    continue
                rhythm[part] = False
            else:
                continue
        elif _XG_ON.match(body) or _OTHER_RESET.match(body):
            # Tracks are not played in order within a tick, so a reset spares what comes with it.
            for part in [part for part, since in changes.items() if since[-1][0] < tick]:
                if first <= part < first + CHANNELS:
                    rhythm.pop(part, None)
                    listens.pop(part, None)
                    changes[part].append((tick, part % CHANNELS == DRUM_CHANNEL))
            continue
        elif found := _GS_PART.match(body) or _XG_PART.match(body):
            *place, setting, value = b"".join(found.groups())
            part = first + (
                _GS_PARTS[place[1] % 16] + (place[0] - 0x40) if len(place) == 2 else place[0]
            )
            if setting in (0x15, 0x07):
                rhythm[part] = value > 0
            elif value < CHANNELS:
                touched.add(listens.get(part, part))
                listens[part] = part - part % CHANNELS + value
        else:
            continue
        for address in touched | {listens.get(part, part)}:
            hearers = [p for p in {address, *listens} if listens.get(p, p) == address]
            state = any(rhythm.get(p, p % CHANNELS == DRUM_CHANNEL) for p in hearers)
            changes.setdefault(address, []).append((tick, state))
    return changes


def _has_kit(messages: Messages, row: int) -> bool:
    """Whether the notes that follow on this row's channel are those of a drum kit."""
    after = slice(row, row + 2000)
    is_press = messages.status[after] == codes.NOTE_ON | messages.status[row] % CHANNELS
    if not is_press.any():
        return bool(messages.status[row] % CHANNELS == DRUM_CHANNEL)
    pitches = messages.first[after][is_press]
    is_narrow = messages.status[row] % CHANNELS == DRUM_CHANNEL and len(np.unique(pitches)) < 4
    return bool(is_narrow or _KIT_SOUNDS[pitches].mean() > 0.5)
