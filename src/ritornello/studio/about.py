"""What the page is told once: its limits, and the choices that it may offer."""

from typing import Any

from ritornello import duet, options
from ritornello.checking import declared
from ritornello.corpus import MUSIC_ENDINGS
from ritornello.extras import is_installed
from ritornello.midi.container import MOST_BYTES
from ritornello.models.base import Model
from ritornello.models.theme.settings import TEMPERATURE
from ritornello.music.instruments import CHOIR, DRUMS, ENSEMBLES, GENERAL_MIDI
from ritornello.studio import sounding
from ritornello.studio.composing import MOST_BARS
from ritornello.studio.folders import MOST_FILES
from ritornello.studio.guard import MOST_FOLDER_BYTES
from ritornello.studio.library import Library
from ritornello.studio.shelf import TRASH_DAYS


def about(library: Library, built_in: Model) -> dict[str, Any]:
    offered = declared(options.Composing).items()
    return {
        "styles": sorted(built_in.styles),
        "temperature": TEMPERATURE,
        "choices": {name: option.choices for name, option in offered if option.choices},
        "ensembles": list(ENSEMBLES),
        "instruments": [each._asdict() for each in (*GENERAL_MIDI, *CHOIR, DRUMS)],
        "library": str(library.root).encode(errors="replace").decode(),
        "endings": MUSIC_ENDINGS,
        "limits": {
            "file_bytes": MOST_BYTES,
            "folder_bytes": MOST_FOLDER_BYTES,
            "folder_files": MOST_FILES,
            "bars": MOST_BARS,
            "trash_days": TRASH_DAYS,
        },
        "can_train": is_installed("train"),
        "tones": sounding.LAYOUT,
        "duet": {"pause": duet.PAUSE_SECONDS, "think_after": duet.THINK_AFTER_SECONDS},
    }
