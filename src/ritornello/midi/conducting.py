"""What a written file says for all tracks: the title, meters, keys, tempos, markers and chords."""

import json
import math
import struct

from ritornello.midi import codes
from ritornello.midi.codes import meta_message, text_message
from ritornello.midi.marks import CHORDS_TAG, SECTION_TAG, SPELLINGS
from ritornello.midi.texts import title_text, words
from ritornello.music.chords import ChordSymbol
from ritornello.music.piece import Piece
from ritornello.music.tracks import Text


def _tag(start: float, tag: str) -> Text:
    return Text(start, meta_message(codes.PRIVATE, codes.TAG_PREFIX + tag.encode(errors="replace")))


def conducting_texts(piece: Piece) -> list[Text]:
    # A tempo, meter or key that came after the last note would upset notes added since.
    timing = (codes.TEMPO, codes.METER, codes.KEY)
    texts = [t for t in piece.texts if t.start >= piece.end or t.message[1] not in timing]
    stated = title_text(piece.texts)
    if piece.title not in (piece.file_name, "" if stated is None else words(stated)):
        texts = [
            Text(0, text_message(codes.NAME, piece.title)),
            *(t for t in texts if t is not stated),
        ]
    if piece.origin:
        origin = json.dumps(dict(piece.origin), default=str).encode()
        texts.append(Text(0, meta_message(codes.TEXT, codes.ORIGIN_PREFIX + origin)))
    for meter in piece.meters:
        clocks = max(1, min(round(24 * meter.beat), 255))
        body = bytes([meter.numerator, int(math.log2(meter.denominator)), clocks, 8])
        texts.append(Text(meter.start, meta_message(codes.METER, body)))
    for start, key in piece.keys:
        body = struct.pack("b?", key.sharps, key.minor)
        texts.append(Text(start, meta_message(codes.KEY, body)))
        texts += [_tag(start, key.mode)] * bool(key.modal)
    for start, bpm in piece.tempos:
        pace = max(1, min(round(codes.MICROSECONDS_A_MINUTE / bpm), 0xFFFFFF))
        texts.append(Text(start, meta_message(codes.TEMPO, pace.to_bytes(3))))
    for start, label in piece.sections:
        texts.append(Text(start, text_message(codes.MARKER, label)))
        if ChordSymbol.match(start, label):
            texts.append(_tag(start, SECTION_TAG + label))
    spelt = {ChordSymbol.match(t.start, words(t)): words(t) for t in texts if t.track == SPELLINGS}
    texts = [text for text in texts if text.track != SPELLINGS]
    texts += (
        Text(s.start, text_message(codes.MARKER, spelt.get(s, s.label)))
        for s in piece.chord_symbols
    )
    texts += [_tag(0, CHORDS_TAG)] * bool(piece.chord_symbols)
    return texts + [_tag(0, codes.TRUE_BARS_TAG)] * piece.true_bars
