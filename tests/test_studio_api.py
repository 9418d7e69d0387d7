"""The studio's routes and its library, with no browser."""

import errno
import io
import json
import multiprocessing
import os
import socket
import time
from pathlib import Path
from threading import Event, Thread
from types import SimpleNamespace
from urllib.parse import unquote
from zipfile import ZipFile

import pytest
from fastapi.testclient import TestClient
from studio_music import MARKUP, band, folder_files, melody, study

import ritornello as rt
from ritornello.ahead import Ahead
from ritornello.midi import bytes_to_piece, piece_to_bytes
from ritornello.music.notes import Notes
from ritornello.music.piece import Pedal, Piece, Track
from ritornello.progress import Update
from ritornello.studio import app, workers
from ritornello.studio.drawing import piece_to_json
from ritornello.studio.folders import folder_corpus
from ritornello.studio.library import Library
from ritornello.studio.server import listen
from ritornello.studio.shelf import new_id


@pytest.fixture(scope="module")
def model():
    return rt.load()


@pytest.fixture
def open_studio(tmp_path, model, monkeypatch):
    monkeypatch.setattr(app, "_warm_up", lambda *_: None)
    return lambda: TestClient(
        app.create_app(Library(tmp_path / "library"), model), "http://127.0.0.1:8765/api"
    )


@pytest.fixture
def client(open_studio):
    with open_studio() as opened:
        yield opened


def lines(response, kind="result"):
    assert response.status_code == 200, response.text
    return [line[kind] for line in map(json.loads, response.text.splitlines()) if kind in line]


def upload(client, data, name="song.mid", **more):
    return merged(client.post("/pieces", params={"name": name, **more}, content=data).json())


def merged(opened):
    """A piece's entry and music in one, with the `path` of that version."""
    if "piece" not in opened:
        return opened
    piece = opened["music"] | opened["piece"]
    return piece | {"path": f"/pieces/{piece['id']}/versions/{piece['version']}"}


def made(client, path, **asked):
    response = client.post(path, json=asked)
    assert not lines(response, "error")
    return [merged(opened) for opened in lines(response)]


def listed(client, shelf):
    return client.get("/state").json()[shelf]


def exported(client, piece, form, **asked):
    sources = [[each["id"], each["version"]] for each in piece]
    [ready] = made(client, "/exports", pieces=sources, form=form, **asked)
    return client.get(ready["address"]).content


def upload_folder(client, files):
    parts = [("files", ("blob", data)) for data in files.values()]
    return client.post("/folders", data={"names": json.dumps(list(files))}, files=parts).json()


def rows(piece, keep=lambda start, strip: True):
    columns = (piece["notes"][name] for name in ("start", "strip", "pitch", "end"))
    return sorted(row for row in zip(*columns, strict=True) if keep(*row[:2]))


def names(piece):
    return [strip["name"] for strip in piece["strips"]]


def eventually(find):
    for _ in range(2400):
        if found := find():
            return found
        time.sleep(0.02)
    raise AssertionError("it never happened")


@pytest.fixture
def lesson(client, monkeypatch):
    """A lesson in a thread, whose model improves once, and then whenever `improve` is set."""
    seen = SimpleNamespace(improve=Event(), saves=0, is_killed=False)

    def train(corpus, *, on_best, progress, **_):
        history = [(0, 0, None, 2.0)]
        model = SimpleNamespace(styles=(), save=lambda path, force: None)
        model.card = SimpleNamespace(training={"history": history}, trained_on={})
        seen.improve.set()
        while not seen.is_killed:
            if seen.improve.wait(0.01):
                seen.improve.clear()
                history.append((1, 1, 1.0, 2.5))
                on_best(model)
                seen.saves += 1
            try:
                progress(Update("Learning", 0.5, 1))
            except KeyboardInterrupt:
                return model
        raise KeyboardInterrupt

    def spawn(target, *values):
        ours, theirs = multiprocessing.Pipe()
        thread = Thread(target=lambda: (target(*values, theirs), theirs.close()), daemon=True)
        thread.start()
        thread.kill, thread.exitcode = lambda: setattr(seen, "is_killed", True), 0
        return thread, ours

    monkeypatch.setattr(rt, "train", train, raising=False)
    monkeypatch.setattr(workers, "spawn", spawn)
    seen.asked = {"folder": upload_folder(client, {"a.mid": study()})["id"], "name": "Mine"}
    seen.path = f"/styles/{client.post('/lesson', json=seen.asked).json()['id']}"
    eventually(lambda: seen.saves)
    return seen


def test_takes_obey_their_settings_and_can_be_made_again(client):
    asked = {"bars": 4, "key": "G minor", "meter": "3/4", "tempo": 90, "parts": "flute,cello"}
    assert client.post("/compose/ahead", json=asked).status_code == 200
    first, second = made(client, "/compose?takes=2", **asked)
    assert [first[name] for name in ("bars", "key", "meter", "tempo")] == [4, "G minor", "3/4", 90]
    assert (names(first), first["name"][-5:], second["name"][-5:]) == (
        ["Flute", "Cello"],
        "No. 1",
        "No. 2",
    )
    assert second["settings"]["seed"] == first["settings"]["seed"] + 1
    [again] = made(client, "/compose", **asked, seed=second["settings"]["seed"])
    assert again["notes"] == second["notes"]


def test_the_judges_choice_is_made_again_by_its_seed_alone(client):
    [best] = made(client, "/compose", bars=8, best_of=2, seed=4)
    asked = {name: best["settings"].get(name) for name in ("bars", "best_of", "seed")}
    assert asked["best_of"] is None and asked["seed"] in (4, 5)
    assert made(client, "/compose", **asked)[0]["notes"] == best["notes"]


def test_a_take_composed_ahead_for_other_settings_is_not_used(client):
    client.post("/compose/ahead", json={"bars": 2})
    [piece] = made(client, "/compose", bars=4, loop=True, title="Cave", chords="Am | F")
    assert (piece["bars"], piece["is_loop"], piece["name"]) == (4, True, "Cave")
    assert piece["chart"] == ["Am", "F", "Am", "F"] and len(listed(client, "pieces")) == 1


def test_bad_settings_get_plain_words(client):
    assert "is not a key" in lines(client.post("/compose", json={"key": "H"}), "error")[0]
    assert "2000" in client.post("/compose", json={"bars": 2001}).json()["error"]
    assert 'no option "colour"' in client.post("/compose", json={"colour": "red"}).json()["error"]
    assert "Takes" in client.post("/compose?takes=99", json={}).json()["error"]
    assert client.post("/compose", json={"model": "../x"}).status_code == 404


def test_dropped_work_ends_at_its_next_report():
    may_go, ended = Event(), Event()
    work = Ahead(lambda progress: (may_go.wait(), progress(Update("Composing", 0, 1))))
    work.future.add_done_callback(lambda _: ended.set())
    work.drop()
    may_go.set()
    assert ended.wait(10) and work.future.cancelled()


def test_edits_change_only_what_was_asked(client):
    old = upload(client, study())
    [new] = made(client, f"{old['path']}/rewrite", from_bar=3, to_bar=4, strips=[1], seed=1)
    spared = lambda start, strip: strip == 0 or not 8 <= start < 16  # noqa: E731
    assert rows(new, spared) == rows(old, spared) and rows(new) != rows(old)
    assert (new["id"], new["parent"], new["changed_bars"]) == (old["id"], old["version"], [3, 4])

    [longer] = made(client, f"{old['path']}/extend", bars=2, seed=1)
    assert rows(longer, lambda start, strip: start < 32) == rows(old)
    assert (longer["bars"], longer["changed_bars"]) == (10, [9, 10])
    assert client.get(old["path"]).json()["notes"] == old["notes"]
    refused = client.post(f"{old['path']}/rewrite", json={"from_bar": 7, "to_bar": 9})
    assert "from 1 to 8" in lines(refused, "error")[0]


def test_the_chosen_parts_follow_new_chords_and_the_rest_are_kept(client):
    old = upload(client, band())
    assert names(old) == ["Flute", "Acoustic Guitar (nylon)", "Electric Bass", "Drums"]
    asked = {"from_bar": 2, "to_bar": 3, "chords": "Eb | Ab", "strips": [1, 2], "seed": 1}
    [new] = made(client, f"{old['path']}/rewrite", **asked)
    spared = lambda start, strip: strip in (0, 3) or not 4 <= start < 12  # noqa: E731
    assert rows(new, spared) == rows(old, spared) and new["chart"][1:3] == ["Eb", "Ab"]
    assert rows(new, lambda start, strip: strip == 2 and start >= 4)[0][2] % 12 in (3, 7, 10)


def test_parts_are_added_and_variations_follow(client):
    old = upload(client, melody())
    [new] = made(client, f"{old['path']}/add", parts="bass,drums", seed=1)
    assert names(new) == ["Melody", "Electric Bass", "Drums"]
    assert rows(new, lambda start, strip: strip == 0) == rows(old)
    [varied] = made(client, f"{old['path']}/vary", variations=1, seed=1)
    assert (varied["bars"], varied["changed_bars"]) == (8, [5, 8])


@pytest.mark.parametrize(
    ("data", "tune"),
    [
        (melody(), 0),
        (study(4), None),
        (study(4, tracks=(Track("Voice"), Track("Piano", channel=1))), 0),
    ],
    ids=["melody", "piano", "song"],
)
@pytest.mark.filterwarnings("ignore:Only the melody")
def test_harmonizing_twice_keeps_the_melody(client, data, tune):
    piece = upload(client, data)
    sung = {(start, pitch) for start, _, pitch, _ in rows(piece) if pitch > 70}
    for seed in range(2):
        assert piece["tune"] == tune
        tracks = None if tune is None else [piece["strips"][tune]["track"] + 1]
        [piece] = made(
            client, f"{piece['path']}/harmonize", tracks=tracks, top_line=True, seed=seed
        )
        tune = 0
        assert sung == {(start, pitch) for start, strip, pitch, _ in rows(piece) if strip == 0}


def mend(client, piece, token, remove=(), add=()):
    asked = {"token": token, "change": "By hand", "steps": [{"remove": remove, "add": add}]}
    return merged(client.post(f"/pieces/{piece['id']}/notes", json=asked).json())


def test_an_edit_by_hand_changes_its_notes_alone_and_is_made_once(client):
    old = upload(client, band())
    step = [[81, 1, 2, 90, 0, 0], [42, 0.5, 0.6, 100, 0, 3]], [[83, 1.5, 2, 90, 0, 0]]
    new = mend(client, old, "a", *step)
    gone, come = (
        {row[:3] for row in set(rows(a)) - set(rows(b))} for a, b in [(old, new), (new, old)]
    )
    assert (gone, come) == ({(1, 0, 81), (0.5, 3, 42)}, {(1.5, 0, 83)})
    assert new["channels"] == old["channels"]
    assert mend(client, old, "a", *step)["versions"] == 2
    assert "changed elsewhere" in mend(client, old, "b", *step)["error"]
    assert "length" in mend(client, old, "c", add=[[60, 2, 1, 90, 0, 0]])["error"]


@pytest.mark.parametrize("data", [band(), study(), study(tracks=(Track("Piano"),) * 2)], ids="abc")
def test_a_part_goes_to_another_instrument_and_out_as_midi(client, data):
    old = upload(client, data)
    asked = {"strip": 0, "program": 40}
    new = merged(client.post(f"/pieces/{old['id']}/instrument", json=asked).json())
    programs = [[strip["program"] for strip in piece["strips"]] for piece in (old, new)]
    assert programs[1] == [40, *programs[0][1:]] and rows(new) == rows(old)
    part = bytes_to_piece(client.get(f"{new['path']}/midi?strip=0").content)
    assert [part.instrument.name for part in part.parts] == ["Violin"]
    assert len(part.notes) == len(rows(old, lambda start, strip: strip == 0))


def test_a_history_outlives_a_restart_and_the_trash(open_studio):
    client = open_studio()
    first = upload(client, study())
    second, third = (mend(client, first, str(n), add=[[90, n, 4, 80, 0, 0]]) for n in range(2))
    path = f"/pieces/{first['id']}"
    client.put(f"{path}/version", json={"version": first["version"]})
    client.delete(path)
    client = open_studio()
    assert ([thing["name"] for thing in listed(client, "trash")], listed(client, "pieces")) == (
        ["song"],
        [],
    )
    client.post(f"{path}/restore")
    [piece] = listed(client, "pieces")
    assert (piece["version"], piece["undone"]) == (
        first["version"],
        [third["version"], second["version"]],
    )
    branch = mend(client, first, "x", add=[[91, 0, 4, 80, 0, 0]])
    assert (branch["parent"], branch["undone"], branch["versions"]) == (first["version"], [], 4)
    assert client.get(third["path"]).json()["notes"] == third["notes"]


def test_downloads_and_the_score(client):
    piece = upload(client, study(2))
    client.patch(f"/pieces/{piece['id']}", json={"name": 'Été/"1"\r\nX: y'})
    assert client.get(f"{piece['path']}/midi").content == study(2)
    edit = mend(client, piece, "a", add=[[90, 0, 4, 80, 0, 0]])
    disposition = client.get(f"{edit['path']}/midi").headers["content-disposition"]
    assert unquote(disposition).endswith("''Été 1 X y - version 2.mid")
    assert exported(client, [piece, edit], "pdf", paper="letter").startswith(b"%PDF")
    stems = ZipFile(io.BytesIO(exported(client, [upload(client, band(1))], "ogg", stems=True)))
    assert [stems.read(name)[:4] for name in stems.namelist()] == [b"OggS"] * 5
    first, second = client.get(f"{piece['path']}/score").json()["bars"]
    assert 0 < first["box"][0] < second["box"][0] < 1
    page = client.get(f"{piece['path']}/score/0")
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert client.get(f"{piece['path']}/score/1").status_code == 404


def test_the_pedal_holds_only_its_own_channel():
    notes = Notes([48, 60, 62], [0, 0, 3], [1, 1, 4], hand=[1, 0, 1], track=[1, 0, 1])
    assert piece_to_json(Piece(notes, pedals=(Pedal(0.5, 2, 1),)))["notes"]["off"] == [1, 0.5, 2]


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"hello", "not MIDI"), (bytes(2**24 + 1), "16 MB")],
    ids=["empty", "text", "large"],
)
def test_a_bad_upload_loses_nothing(client, data, cause):
    upload(client, study())
    assert cause in upload(client, data)["error"]
    assert len(listed(client, "pieces")) == 1


BOOK = b"X:1\nT:Up\nM:3/4\nL:1/4\nK:G\nD|GAB|cde|\n\nX:2\nT:Down/Out\nM:2/4\nL:1/4\nK:C\ncB|AG|\n"


def test_a_book_offers_its_tunes_and_teaches_them_all(client, tmp_path):
    assert upload(client, BOOK, "book.abc") == {"tunes": ["1 Up", "2 Down/Out"]}
    tune = upload(client, BOOK, "book.abc", tune="1 Up")
    assert (tune["name"], tune["meter"], tune["first_bar"], tune["bars"]) == ("Up", "3/4", 0, 2)
    score = exported(client, [tune], "musicxml")
    again = upload(client, score, "up.musicxml")
    assert (again["name"], again["notes"]["pitch"]) == ("up", [62, 67, 69, 71, 72, 74, 76])
    folder = upload_folder(client, {"tunes/book.abc": BOOK, "tunes/a.mid": study()})
    corpus = folder_corpus(Library(tmp_path / "library").folders, folder["id"], lambda _: None)
    assert [len(piece.notes) for piece in corpus.pieces] == [7, 4, 72]
    assert corpus.styles == (("book",), ("book",), ())


def test_the_roll_the_score_and_an_edit_count_the_same_bars(client):
    quarters = bytes_to_piece(study(16)).replace(meters=(rt.Meter(0, 1, 4),))
    old = upload(client, piece_to_bytes(quarters))
    assert (old["bars"], old["meter"]) == (16, "4/4")
    assert "4/4" in old["remarks"][-1]
    assert len(client.get(f"{old['path']}/score").json()["bars"]) == 16
    asked = {"from_bar": 3, "to_bar": 4, "seed": 1}
    with pytest.warns(rt.RitornelloWarning, match="4/4"):
        [new] = made(client, f"{old['path']}/rewrite", **asked)
    spared = lambda start, strip: not 8 <= start < 16  # noqa: E731
    assert rows(new) != rows(old) and rows(new, spared) == rows(old, spared)


def test_names_never_choose_a_path(client, tmp_path):
    assert upload(client, study(), "../../escape.mid")["name"] == "escape"
    folder = upload_folder(client, {"../../escape.mid": study(), f"/{MARKUP}.mid": study(4)})
    assert [file["name"] for file in folder["read"]] == ["../../escape.mid", f"/{MARKUP}.mid"]
    names = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert names == {"library.json", "entry.json", "piece.mid", "sketch.svg", "music.zip"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "navigate"},
    ],
)
def test_other_sites_are_refused(client, headers):
    assert client.get("/state", headers=headers).status_code == 403
    assert client.post("/pieces?name=a", content=study(), headers=headers).status_code == 403
    assert client.get("/state", headers={"Origin": "http://127.0.0.1:8765"}).json()["pieces"] == []


def test_it_listens_on_loopback_and_refuses_a_port_in_use(run):
    with listen(0) as taken:
        host, port = taken.getsockname()
        assert (taken.family, host) == (socket.AF_INET, "127.0.0.1")
        result = run("studio", "--no-browser", "--port", port, "--library", "library")
    assert result.code == 1 and "in use" in result.err


def test_two_studios_share_a_library(open_studio):
    one, other = open_studio(), open_studio()
    first, second = upload(one, study())["id"], upload(other, melody())["id"]
    revision = one.get("/state").json()["revision"]
    assert "pieces" not in one.get("/state", params={"revision": revision}).json()
    other.patch(f"/pieces/{first}", json={"starred": True})
    assert "pieces" in one.get("/state", params={"revision": revision}).json()
    found = [(piece["id"], piece["starred"]) for piece in listed(one, "pieces")]
    assert found == [(second, False), (first, True)]
    other.delete(f"/pieces/{first}")
    assert "deleted" in one.get(f"/pieces/{first}/versions").json()["error"]
    assert one.post(f"/pieces/{first}/restore").json()["starred"]
    assert len(listed(other, "pieces")) == 2


@pytest.mark.parametrize("room", range(4))
def test_a_full_disk_at_any_write_loses_nothing(client, tmp_path, monkeypatch, room):
    old = upload(client, study())
    before, writes = sorted(tmp_path.rglob("*")), iter(range(room))

    def fsync(file):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    assert "No space left" in upload(client, melody())["error"]
    renamed = client.patch(f"/pieces/{old['id']}", json={"name": "x"})
    assert "No space left" in renamed.json()["error"]
    assert sorted(tmp_path.rglob("*")) == before
    assert client.get(old["path"]).json()["notes"] == old["notes"]


def test_what_a_kill_or_damage_leaves_hides_nothing_else(client, tmp_path):
    good, bad = (upload(client, study())["id"] for _ in range(2))
    shelf = Library(tmp_path / "library").pieces
    (shelf.folder(bad) / "entry.json").write_text("{")
    unfinished = shelf.folder(new_id())
    unfinished.mkdir()
    shelf.tidy()
    assert unfinished.exists()  # another studio may be writing it
    os.utime(unfinished, (0, 0))
    shelf.tidy()
    assert not unfinished.exists() and any(shelf.folder(bad).rglob("piece.mid"))
    with pytest.warns(rt.RitornelloWarning, match="damaged"):
        assert [entry.id for entry in shelf.newest_first()] == [good]
    os.utime(shelf.trash / unfinished.name, (0, 0))
    shelf.tidy()
    assert not any(shelf.trash.iterdir())


@pytest.mark.parametrize(("text", "cause"), [('{"format": 99}', "newer"), ("[", "damaged")])
def test_a_library_of_another_format_is_refused(tmp_path, text, cause):
    Path(tmp_path, "library.json").write_text(text)
    with pytest.raises(rt.RitornelloError, match=cause):
        Library(tmp_path)


def test_a_folder_says_what_was_skipped_and_keeps_its_styles(client, tmp_path):
    folder = upload_folder(client, folder_files())
    causes = {Path(file["name"]).name: file["cause"] for file in folder["skipped"]}
    assert "not MIDI" in causes["broken.mid"] and "not a MIDI" in causes["notes.txt"]
    assert "same notes as Etudes/fast/one.mid" in causes["twin.mid"]
    corpus = folder_corpus(Library(tmp_path / "library").folders, folder["id"], lambda _: None)
    assert corpus.styles == (("fast",), ("fast",), ("slow",))
    assert corpus.pieces[0].notes == bytes_to_piece(study(32)).notes
    assert upload_folder(client, {"a.mid": b"x"})["read"] == []
    assert [entry["name"] for entry in listed(client, "folders")] == ["Etudes"]


def test_a_folders_style_is_taken_at_once_from_the_studios_model(tmp_path, model, monkeypatch):
    starts, train = [], rt.train

    def watched(corpus, *, model, **options):
        starts.append(model)
        return train(corpus, **options)

    monkeypatch.setattr(rt, "train", watched, raising=False)
    monkeypatch.setattr(app, "_warm_up", lambda *_: None)
    studio = app.create_app(Library(tmp_path / "library"), model, Path("mine"))
    client = TestClient(studio, "http://127.0.0.1:8765/api")
    [style] = made(client, f"/folders/{upload_folder(client, folder_files())['id']}/style")
    assert (style["minutes"], style["parts"], starts) == (0, ["fast", "slow"], [Path("mine")])
    [piece] = made(client, "/compose", model=style["id"], style="slow", bars=4)
    assert (piece["meter"], piece["settings"]["model_name"]) == ("4/4", "Etudes")


def test_a_name_given_during_a_lesson_stays(client, lesson):
    assert "Another style" in client.post("/lesson", json=lesson.asked).json()["error"]
    client.patch(lesson.path, json={"name": "Ours", "starred": True})
    lesson.improve.set()
    eventually(lambda: lesson.saves == 2)
    client.post("/lesson/stop")
    eventually(lambda: listed(client, "lesson")["state"] == "done")
    [style] = listed(client, "styles")
    assert (style["name"], style["starred"], style["has_improved"]) == ("Ours", True, False)


def test_a_style_that_is_deleted_during_its_lesson_goes_to_the_trash_and_stays(client, lesson):
    client.delete(lesson.path)
    assert (listed(client, "lesson")["state"], listed(client, "styles")) == ("cancelled", [])
    assert [thing["noun"] for thing in listed(client, "trash")] == ["style"]
    assert client.post(f"{lesson.path}/restore").json()["name"] == "Mine"


def test_a_lesson_that_fails_says_why(client, tmp_path):
    folder = upload_folder(client, folder_files())["id"]
    (tmp_path / "library" / "folders" / folder / "music.zip").write_bytes(b"")
    client.post("/lesson", json={"folder": folder, "name": "Mine"})
    eventually(lambda: listed(client, "lesson")["state"] == "failed")
    assert "Add it again" in listed(client, "lesson")["error"]


def test_the_truth_is_sent_once_with_the_last_guess(client):
    folder = upload_folder(client, folder_files())["id"]
    [test] = made(client, "/tests", folder=folder, clips=2)
    path = f"/tests/{test['id']}"
    first, last = client.get(f"{path}/sitting?listener=Ann").json()["order"]
    guess = {"listener": "Ann", "says_human": True}
    sitting = client.post(f"{path}/answers", json=guess | {"clip": first}).json()
    assert sitting == {"order": [first, last], "answers": {first: True}}
    results = client.get(f"{path}/results").json()
    assert results["listeners"] == [{"name": "Ann", "answered": 1, "results": None}]
    assert results["everyone"]["correct"]["total"] == 0

    guess |= {"clip": last, "listener": "ann"}
    done = client.post(f"{path}/answers", json=guess).json()
    assert sorted(clip["is_composed"] for clip in done["truth"].values()) == [False, True]
    assert client.get(f"{path}/results").json()["everyone"]["correct"]["count"] == 1
    for again in (
        client.get(f"{path}/sitting?listener=ANN"),
        client.post(f"{path}/answers", json=guess),
    ):
        assert "Ann has finished" in again.json()["error"]
