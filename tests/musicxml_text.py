"""Small MusicXML documents for tests. A quarter note is 12 divisions."""

import io
from zipfile import ZIP_DEFLATED, ZipFile


def note(name, quarters=1, extra="", *, before=""):
    """`name` is a pitch such as "F#4" or "Bb3", or "r" for a rest."""
    alter = name.count("#") - name.count("b")
    pitch = (
        f"<pitch><step>{name[0]}</step><alter>{alter}</alter><octave>{name[-1]}</octave></pitch>"
    )
    duration = f"<duration>{round(12 * quarters)}</duration>" * bool(quarters)
    return f"<note>{before}{'<rest/>' if name == 'r' else pitch}{duration}{extra}</note>"


def attributes(beats=2, unit=4, extra=""):
    time = f"<time><beats>{beats}</beats><beat-type>{unit}</beat-type></time>"
    return f"<attributes><divisions>12</divisions>{time}{extra}</attributes>"


def backup(quarters):
    return f"<backup><duration>{12 * quarters}</duration></backup>"


def direction(printed, sound=""):
    return f"<direction><direction-type>{printed}</direction-type>{sound}</direction>"


def part(*measures, name="Flute", entry=""):
    return f"<part-name>{name}</part-name>{entry}", measures


def score(*parts, head="", timewise=False):
    listed = "".join(f'<score-part id="P{n}">{p[0]}</score-part>' for n, p in enumerate(parts))
    if timewise:
        body = "".join(
            f'<measure number="{m + 1}">'
            + "".join(f'<part id="P{n}">{p[1][m]}</part>' for n, p in enumerate(parts))
            + "</measure>"
            for m in range(len(parts[0][1]))
        )
    else:
        body = "".join(
            f'<part id="P{n}">'
            + "".join(f'<measure number="{m + 1}">{text}</measure>' for m, text in enumerate(p[1]))
            + "</part>"
            for n, p in enumerate(parts)
        )
    root = "score-timewise" if timewise else "score-partwise"
    return f'<{root} version="4.0">{head}<part-list>{listed}</part-list>{body}</{root}>'


def packed(text, name="song.xml", method=ZIP_DEFLATED):
    data = io.BytesIO()
    with ZipFile(data, "w", method) as archive:
        listing = f"<container><rootfiles><rootfile full-path='{name}'/></rootfiles></container>"
        archive.writestr("META-INF/container.xml", listing)
        archive.writestr(name, text)
    return data.getvalue()
