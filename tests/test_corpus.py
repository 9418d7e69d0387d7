import pickle

import pytest
from midi_bytes import line, midi, name, track

import ritornello as rt
from ritornello.corpus import read_corpus
from ritornello.music.piece import Pedal, Tempo
from ritornello.music.reverse import reverse


def put(path, *pitches):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(midi(track(line(*pitches))))


def test_a_folder_gives_its_pieces_styles_and_causes(tmp_path):
    put(tmp_path / "bach" / "fugues" / "a.MID", 60, 62)
    put(tmp_path / "b.kar", 60, 64)
    put(tmp_path / "copy.mid", 60, 64)
    for file in ("bad.mid", "._b.mid", "notes.txt", "score.mscz", "b.wav"):
        (tmp_path / file).write_text("not music")
    corpus = read_corpus(tmp_path)
    assert [piece.title for piece in corpus.pieces] == ["b", "a"]
    assert corpus.styles == ((), ("bach", "fugues"))
    causes = {name.removeprefix(str(tmp_path))[1:]: cause for name, cause in corpus.skipped}
    assert causes.keys() == {"bad.mid", "copy.mid", "score.mscz"}
    assert "same notes" in causes["copy.mid"]
    with pytest.warns(rt.RitornelloWarning) as warned:
        rt.read_music(tmp_path)
    assert len(warned) == 3


def test_a_link_back_to_a_folder_is_followed_once(tmp_path):
    put(tmp_path / "a.mid", 60)
    (tmp_path / "again").symlink_to(tmp_path, target_is_directory=True)
    corpus = read_corpus(tmp_path)
    assert (len(corpus), corpus.skipped) == (1, ())


def test_folders_side_by_side_are_styles_and_pieces_may_join_them(tmp_path):
    put(tmp_path / "x" / "a.mid", 60)
    put(tmp_path / "y" / "a.mid", 61)
    corpus = read_corpus([tmp_path / "x", tmp_path / "y", rt.Piece(rt.Notes([62], [0], [1]))])
    assert corpus.styles == (("x",), ("y",), ())


def test_nothing_usable_says_why(tmp_path):
    with pytest.raises(rt.RitornelloError, match="No MIDI files"):
        read_corpus(tmp_path)
    with pytest.raises(rt.RitornelloError, match="no file or folder"):
        read_corpus(tmp_path / "typo")
    (tmp_path / "a.mid").touch()
    with pytest.raises(rt.RitornelloError, match="empty file"):
        read_corpus(tmp_path)


@pytest.mark.parametrize("tracks", ["2", "bass", " BASS ,9", [2]])
def test_tracks_are_picked_by_number_or_name(tmp_path, tracks):
    band = tmp_path / "band.mid"
    band.write_bytes(midi(track(name("Lead"), line(72)), track(name("Slap Bass"), line(40))))
    assert read_corpus(band, tracks=tracks).pieces[0].notes.pitch.tolist() == [40]
    with pytest.raises(rt.RitornelloError, match="1 Lead, 2 Slap Bass"):
        rt.read(band, tracks="oboe")


def test_the_fingerprint_follows_the_content(tmp_path):
    put(tmp_path / "a.mid", 60)
    before = read_corpus(tmp_path).fingerprint
    put(tmp_path / "a.mid", 60)
    assert read_corpus(tmp_path).fingerprint == before
    put(tmp_path / "a.mid", 61)
    assert read_corpus(tmp_path).fingerprint != before


def test_reversing_mirrors_notes_bars_tempos_and_pedal():
    piece = rt.Piece(
        rt.Notes([60, 62, 64], [0, 4, 6], [1, 6, 7]),
        meters=(rt.Meter(0, 2, 4), rt.Meter(4, 3, 4)),
        tempos=(Tempo(0, 100), Tempo(4, 50)),
        pedals=(Pedal(0, 2),),
    )
    backward = reverse(piece)
    assert backward.notes == rt.Notes([64, 62, 60], [0, 1, 6], [1, 3, 7])
    assert backward.meters == (rt.Meter(0, 3, 4), rt.Meter(3, 2, 4))
    assert backward.tempos == (Tempo(0, 50), Tempo(3, 100))
    assert backward.pedals == (Pedal(5, 7),)
    assert reverse(backward) == piece


def test_pieces_that_are_packed_teach_as_those_that_are_not(monkeypatch):
    pieces = rt.load().compose_many(4, bars=4, seed=0)
    whole = rt.train(pieces, steps=0).compose(bars=4, seed=0)
    monkeypatch.setattr("ritornello.music.packing.UNPACKED_NOTES", len(pieces[0].notes))
    corpus = rt.read_music(pieces)
    assert not isinstance(corpus.pieces, tuple) and list(corpus.pieces[1:]) == pieces[1:]
    assert list(pickle.loads(pickle.dumps(corpus.pieces))) == pieces
    assert rt.train(corpus, steps=0).compose(bars=4, seed=0) == whole
    assert rt.train(corpus, steps=1, settings={"window_notes": 16}).card.trained_on["pieces"] == 4


def test_a_packed_folder_has_the_bars_of_a_piece_found_when_it_is_drawn(monkeypatch):
    from ritornello.models.options import Lesson
    from ritornello.models.theme.training import dataset
    from ritornello.music.packing import PackedPieces, changed

    monkeypatch.setattr("ritornello.music.packing.UNPACKED_NOTES", 3)
    pieces = PackedPieces(rt.Piece(rt.Notes([60 + n, 62], [0, 1], [1, 2])) for n in range(3))
    monkeypatch.setattr(dataset, "in_true_bars", lambda piece: piece.replace(title="Barred"))
    examples = dataset.Dataset(Lesson(pieces, barred={1}), ["own"]).whole
    assert [example.piece.title for example in examples] == ["Barred", "", "Barred"]

    after = changed(pieces, lambda n, piece: piece.replace(title="New") if n == 2 else piece)
    assert [(p.title, p.notes.pitch[0]) for p in after] == [("", 60), ("", 61), ("New", 62)]
    assert pieces[2].title == ""
