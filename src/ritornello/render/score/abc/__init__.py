"""A score as a tune in ABC 2.1."""

from collections.abc import Sequence

from ritornello.render.score.abc.voice import Voice, escaped, key_field, lines_used, tempo_field
from ritornello.render.score.notation import Score
from ritornello.render.score.timeline import Bar

_BARS_TO_A_LINE = 4


def scores_to_abc(scores: Sequence[Score]) -> bytes:
    """A book of tunes, numbered from 1."""
    tunes = (_tune(score, number) for number, score in enumerate(scores, start=1))
    return ("%abc-2.1\n" + "\n".join(tunes)).encode()


def _tune(score: Score, number: int) -> str:
    bars = score.timeline.bars
    parts = [
        [[Voice(part, staff, line, score) for line in lines_used(staff)] for staff in part.staves]
        for part in score.parts
    ]
    voices = [voice for part in parts for staff in part for voice in staff]
    names = {voice: str(index) for index, voice in enumerate(voices, start=1)}
    tempo = next(mark for mark in score.parts[0].staves[0].marks if mark.kind == "tempo")
    text = [f"X:{number}", f"T:{escaped(score.title) or 'Untitled'}", f"M:{bars[0].meter}", "L:1/8"]
    text.append(tempo_field(tempo))
    if len(voices) > 1:
        groups = []
        for part in parts:
            staves = [" ".join(names[voice] for voice in staff) for staff in part]
            staves = [f"({staff})" if " " in staff else staff for staff in staves]
            groups.append(f"{{{' | '.join(staves)}}}" if len(staves) > 1 else staves[0])
        text.append(f"%%score {' '.join(groups)}")
    text.append(f"K:{key_field(score.parts[0].keys[0])}")
    for voice, name in names.items():
        if len(voices) > 1 or voice.properties != "clef=treble":
            text.append(f"V:{name} {voice.properties}")
        if voice.part.keys[0] != score.parts[0].keys[0]:
            text.append(f"K:{key_field(voice.part.keys[0])}")
        text += voice.directives
        text += [" ".join(map(voice.bar, line)) for line in _text_lines(bars)]
    return "\n".join(text) + "\n"


def _text_lines(bars: tuple[Bar, ...]) -> list[list[int]]:
    """Four bars to a line, and a new one for each repeat. Upbeats and endings ride along."""
    lines: list[list[int]] = [[]]
    for index, bar in enumerate(bars):
        count = sum(bars[other].downbeat == bars[other].start for other in lines[-1])
        is_after = index and (bars[index - 1].closes or bars[index - 1].ending == 2)
        if count and not bar.ending and (count >= _BARS_TO_A_LINE or bar.opens or is_after):
            lines.append([])
        lines[-1].append(index)
    return lines
