import numpy as np
import pytest
import soundfile

import ritornello as rt
from ritornello import extras
from ritornello.music.piece import Pedal, Section, Tempo
from ritornello.render.audio import PEAK, SAMPLE_RATE, TAIL_SECONDS, piece_to_samples

A440 = rt.Piece(rt.Notes([69], [0], [1], 30))


def test_csv_has_the_times_of_the_piece(tmp_path):
    notes = rt.Notes([48, 72], [0, 1 / 3], [10, 0.51], [40, 90], hand=[1, 0])
    rt.write(rt.Piece(notes), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().splitlines() == [
        "pitch,start,end,length,hand,velocity",
        "48,0,10,10,left,40",
        "72,0.333333333,0.51,0.176666667,right,90",
    ]


@pytest.mark.parametrize("ending", [".wav", ".FLAC", ".ogg", ".mp3"])
def test_sound_is_in_tune_normalised_and_rings_out(tmp_path, ending):
    (path,) = rt.write(A440, tmp_path / f"é{ending}")
    samples, rate = soundfile.read(path)
    assert len(samples) / rate == pytest.approx(0.5 + TAIL_SECONDS, abs=0.1)
    assert abs(samples).max() == pytest.approx(PEAK, abs=0.1)
    assert abs(np.fft.rfft(samples[:rate, 0])).argmax() == pytest.approx(440, abs=3)


def test_the_pedal_sustains():
    dry = rt.Piece(rt.Notes([60, 72], [0, 4], [0.5, 5]))
    late = slice(int(1.5 * SAMPLE_RATE), int(1.9 * SAMPLE_RATE))
    wet = dry.replace(pedals=(Pedal(0, 4),))
    assert piece_to_samples(wet)[late].std() > 3 * piece_to_samples(dry)[late].std()


def test_bad_requests_for_sound_leave_no_file(tmp_path):
    font = tmp_path / "font.sf2"
    for content, cause in [(b"text", "not a SoundFont"), (b"RIFF\0\0\0\0sfbk", "another")]:
        font.write_bytes(content)
        with pytest.raises(rt.RitornelloError, match=cause):
            rt.write(A440, tmp_path / "a.wav", soundfont=font)
    with pytest.raises(rt.RitornelloError, match="limited"):
        rt.write(A440.replace(tempos=(Tempo(0, 0.001),)), tmp_path / "a.wav")
    assert list(tmp_path.iterdir()) == [font]


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    with pytest.raises(rt.RitornelloError, match=r'pip install "\.\[studio\]"'):
        extras.require("studio")


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_title_stays_text_in_a_roll_and_a_notebook():
    title = r"<script>$\oops{$ 練習"
    html = A440.replace(title=title, sections=(Section(0, title),))._repr_html_()
    assert "<script>" not in html
    assert "data:image/png;base64,iVBOR" in html
    assert "<audio controls" in html


def test_later_pages_get_their_own_names_and_need_force_too(tmp_path, monkeypatch):
    monkeypatch.setattr("ritornello.render.score.paper_pages", lambda score, paper: ["1", "2"])
    (tmp_path / "a-page2.svg").write_text("mine")
    with pytest.raises(rt.RitornelloError, match="page2"):
        rt.write(A440, tmp_path / "a.svg", force=False)
    pages = rt.write(A440, tmp_path / "a.svg", force=True)
    assert [path.read_text() for path in pages] == ["1", "2"]
    monkeypatch.setattr("ritornello.render.score.paper_pages", lambda score, paper: ["alone"])
    assert rt.write(A440, tmp_path / "a.svg", force=True) == list(tmp_path.iterdir())
