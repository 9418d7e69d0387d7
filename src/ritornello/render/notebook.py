"""How a piece shows itself in a notebook: its piano roll and a player."""

from base64 import b64encode
from html import escape

from ritornello.errors import RitornelloError
from ritornello.music.piece import FORMS, Piece
from ritornello.render.audio import piece_to_audio
lazy from ritornello.render.roll import piece_to_png

PLAYED_MINUTES = 5
"""The sound is stored in the notebook, so a long piece gives only its opening."""


def piece_to_html(piece: Piece) -> str:
    roll = b64encode(piece_to_png(piece)).decode()
    image = f'<img src="data:image/png;base64,{roll}" alt="{escape(repr(piece))}" width="100%">'
    return f"<div>{image}{_player(piece)}</div>"


def _player(piece: Piece) -> str:
    cut = float(piece.seconds_to_quarters(60 * PLAYED_MINUTES))
    try:
        sound = piece_to_audio(piece.excerpt(0, cut) if cut < piece.end else piece, ".mp3")
    except RitornelloError as error:
        return f"<p>{escape(str(error))}</p>"
    player = f'<audio controls src="data:audio/mpeg;base64,{b64encode(sound).decode()}"></audio>'
    return player + (f"<p>The first {PLAYED_MINUTES} minutes.</p>" if cut < piece.end else "")


FORMS["to html"] = piece_to_html
