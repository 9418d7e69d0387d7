"""Every flow of the studio, end to end: one real server, real Chromium and real Firefox."""

import base64
import io
import re
from urllib.request import urlopen
from zipfile import ZipFile

import firefox
import httpx2
import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect
from studio_music import MARKUP, band, folder_files, melody, study

from benchmarks.browser import CHROMIUM, PROBE, chromium, running_studio
from ritornello.midi import bytes_to_piece
from ritornello.music.piece import Track

PATIENCE_MS = 180_000  # a first run compiles


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("the studio's browser tests need chromium, and there is none on PATH")
    with running_studio(tmp_path_factory.mktemp("library")) as (found, _):
        yield found


@pytest.fixture(scope="module")
def tab(address):
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        opened = browser.new_page(base_url=address, viewport={"width": 1100, "height": 720})
        opened.set_default_timeout(PATIENCE_MS)
        opened.add_init_script(PROBE)
        opened.faults = []
        opened.on("pageerror", lambda error: opened.faults.append(error))
        opened.on("request", lambda asked: address in asked.url or opened.faults.append(asked.url))
        opened.goto("/")
        yield opened


@pytest.fixture
def page(tab):
    """Fails the test if a script fails, or if the page asks anything of another address."""
    tab.faults.clear()
    yield tab
    tab.unroute_all()
    tab.evaluate("import('/js/sound/player.js').then((player) => player.pause())")
    assert tab.faults == []


@pytest.fixture
def api(address):
    with httpx2.Client(base_url=f"{address}api", timeout=None) as client:
        yield client


@pytest.fixture
def folder(tmp_path):
    for name, data in folder_files().items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    return tmp_path / "Etudes"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def box(page, label):
    return page.get_by_label(label, exact=True)


def radio(page, name):
    return page.get_by_role("radio", name=name, exact=True)


def about(page):
    return page.locator(".heading p")


def position(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    return float(box(page, "Position").input_value())


def go(page, screen):
    page.get_by_role("navigation").get_by_role("link", name=screen).click()


def hear_something(page):
    page.evaluate("struck.length = 0, until(() => struck.length)")


def drop(page, name, data):
    page.evaluate(
        """([name, bytes]) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
          dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }""",
        [name, list(data)],
    )


def edit(page, name, data, tool="Choose bars"):
    """Open a file, and return its id."""
    go(page, "Edit")
    drop(page, f"{name}.mid", data)
    expect(page.locator(".stage").get_by_label("Name")).to_have_value(name)
    radio(page, "Roll").check()
    radio(page, tool).check()
    return page.url.split("/")[-1]


def place(page, quarters, pitch):
    """Where that is on the screen."""
    return page.evaluate(
        """async ([quarters, pitch]) => {
          const { roll } = await import("/js/piece/roll.js");
          roll.reveal({ start: quarters, pitch, strip: 0 });
          const { left, top } = roll.element.getBoundingClientRect();
          return [left + roll.x(quarters), top + roll.y(roll.high - pitch + 0.5)];
        }""",
        [quarters, pitch],
    )


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()


def download(page, form):
    box(page, "Download").click()
    with page.expect_download() as saving:
        button(page, form).click()
    return saving.value.path().read_bytes()


def notes_of(data):
    notes = bytes_to_piece(data).notes
    return set(
        zip(*(column.tolist() for column in (notes.pitch, notes.start, notes.end)), strict=True)
    )


def choose_folder(page, folder):
    with page.expect_file_chooser() as chooser:
        button(page, "Choose a folder").click()
    chooser.value.set_files(folder)


def test_one_click_plays_and_a_reload_loses_nothing(page, api):
    box(page, "Bars").fill("4")
    box(page, "Played by").select_option("Flute")
    radio(page, "2").check()
    button(page, "Play something new").dblclick()
    hear_something(page)
    expect(page.locator("button.take")).to_have_count(2)
    expect(page.locator(".bar-marker")).to_be_visible()
    page.locator("button.take").nth(1).click()
    second = about(page).inner_text()
    page.keyboard.press("Space")
    expect(button(page, "Play")).to_be_visible()
    assert len(api.get("/state").json()["pieces"]) == 2

    page.reload()
    expect(about(page)).to_have_text(second)
    expect(box(page, "Bars")).to_have_value("4")
    api.patch(f"/pieces/{api.get('/state').json()['pieces'][0]['id']}", json={"name": "Elsewhere"})
    expect(box(page, "Name")).to_have_value("Elsewhere")
    box(page, "Name").fill(" ")
    page.keyboard.press("Enter")
    expect(box(page, "Name")).to_have_value("Elsewhere")

    box(page, "Bars").fill("2000")
    button(page, "Compose").click()
    expect(page.locator(".job progress")).to_have_attribute("value", re.compile("."))
    page.reload()
    expect(page.locator(".status")).to_contain_text("Finishing earlier work")
    button(page, "Cancel").click()
    button(page, "Compose").click()
    page.locator(".job", has_text="Composing").get_by_role("button").click()
    expect(page.locator(".job")).to_have_count(0)
    assert len(api.get("/state").json()["pieces"]) == 2
    box(page, "Bars").fill("2")
    box(page, "Form").select_option("rondo")
    button(page, "Compose").click()
    expect(page.get_by_role("alert")).to_contain_text("2 bars")


def test_rewriting_comparing_and_undoing(page):
    data = study(tracks=(Track(MARKUP), Track("Piano left", channel=1)))
    edit(page, MARKUP, data)
    expect(page.locator(".mixer")).to_contain_text(MARKUP)
    drop(page, "holiday.mid", b"a picture")
    expect(page.get_by_role("alert")).to_contain_text("Cannot open holiday.mid. It is not MIDI.")
    drag(page, place(page, 10, 60), place(page, 14, 60))
    page.get_by_role("checkbox", name=MARKUP).uncheck()
    box(page, "To bar").press("Enter")
    expect(about(page)).to_contain_text("Rewrote bars 3\u20134, Piano left")
    page.keyboard.press("Space")
    page.keyboard.press("Control+z")
    expect(about(page)).to_contain_text("Your file")
    where = position(page)

    page.reload()
    button(page, "Redo").click()
    expect(about(page)).to_contain_text("Rewrote")
    button(page, "Compare with version 1").click()
    expect(about(page)).to_contain_text("Your file")
    assert download(page, "MIDI") == data and page.locator("img[src=x]").count() == 0
    page.keyboard.press("c")
    expect(about(page)).to_contain_text("Rewrote")
    assert position(page) == where > 0
    button(page, "Stop comparing").click()

    x, _ = place(page, 26, 60)
    page.mouse.click(x, page.get_by_role("application").bounding_box()["y"] + 31)
    page.keyboard.type("Eb | Ab\n")
    expect(about(page)).to_contain_text("New chords in bars 7\u20138")


def test_a_slow_edit_leaves_the_next_piece_alone(page):
    held = []
    page.route("**/harmonize", lambda route: held.append(route))
    edit(page, "tune", melody())
    for _ in range(2):  # the tool, and then its button
        button(page, "Harmonize").last.click()
    drop(page, "book.abc", b"X:1\nT:Up\nK:C\nCDEF GABc|\n\nX:2\nT:Down\nK:C\ncBAG FEDC|\n")
    box(page, "Tune").select_option("2 Down")
    button(page, "Open").click()
    expect(box(page, "Name")).to_have_value("Down")
    held[0].continue_()
    expect(page.locator(".notice")).to_contain_text("has a new version")
    expect(box(page, "Name")).to_have_value("Down")
    button(page, "Open").click()
    expect(box(page, "Melody")).to_have_value("Melody")


def test_notes_are_edited_by_mouse_and_keys_and_outlive_a_reload(page):
    edit(page, "notes", melody(), "Edit notes")
    page.evaluate("import('/js/sound/audio.js').then((m) => until(() => m.tonesOf(0).value))")
    page.evaluate("struck.length = 0")
    drag(page, place(page, 0.4, 72), place(page, 0.9, 71))
    assert page.evaluate("struck.length") >= 2
    drag(page, place(page, 1.95, 74), place(page, 1.45, 74))
    page.mouse.dblclick(*place(page, 2.1, 79))
    drag(page, place(page, 3.5, 80), place(page, 4.5, 77))
    page.keyboard.press("Delete")
    page.mouse.click(*place(page, 6.4, 76))
    download(page, "MIDI")

    page.route("**/notes", lambda route: route.abort())
    for key in ("ArrowRight", "Shift+ArrowUp", "Control+ArrowRight", "Control+Shift+ArrowLeft"):
        page.get_by_role("application").press(key)
    page.unroute_all()
    page.reload()
    expect(about(page)).to_contain_text("Resized")
    old, new = notes_of(melody()), notes_of(download(page, "MIDI"))
    assert old - new == {(72, 0, 1), (74, 1, 2), (77, 3, 4), (79, 4, 5), (74, 7, 8)}
    assert new - old == {(71, 0.5, 1.5), (74, 1, 1.5), (79, 2, 3), (86, 7.25, 8)}


def test_a_passage_loops_and_no_setting_acts_unseen(page):
    page.route("**/tones/33", lambda route: route.abort())
    edit(page, "band", band())
    button(page, "Play").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be played")
    page.unroute_all()
    page.get_by_role("application").press("ArrowRight")
    button(page, "Loop").click()
    button(page, "Solo Drums").click()
    box(page, "Speed").select_option("1.5")
    page.evaluate("struck.length = 0")
    button(page, "Play").click()
    page.evaluate("until(() => struck.at(-1) - struck[0] > 1400)")
    assert 2 <= position(page) < 4
    assert page.evaluate("gains()") == [0, 0, 0, 1]
    go(page, "Library")
    page.evaluate("until(() => gains().every((gain) => gain > 0.9))")
    button(page, "Playing").click()

    go(page, "Edit")
    page.locator("summary.part").first.click()
    dragged = page.get_by_role("link", name="Drag or save as MIDI").evaluate(
        """(link) => {
          const dataTransfer = new DataTransfer();
          link.dispatchEvent(new DragEvent("dragstart", { dataTransfer }));
          return dataTransfer.getData("DownloadURL");
        }"""
    )
    kind, name, source = dragged.split(":", 2)
    assert (kind, name) == ("audio/midi", "band - Flute.mid")
    assert len(notes_of(urlopen(source).read())) == 16
    box(page, "Instrument of Flute").select_option(label="Oboe")
    expect(button(page, "Mute Oboe")).to_be_visible()


RENDER = """async ([id, strip, preset]) => {
  const modules = ["piece/music", "sound/sampler"].map((name) => import(`/js/${name}.js`));
  const [{ musicOf }, { createOutput, playNote, readTones }] = await Promise.all(modules);
  const [music, context] = [musicOf(id).value, new OfflineAudioContext(2, 4 * 48000, 48000)];
  const notes = music.notes.filter((note) => note.strip === strip);
  const tones = await readTones(await fetch(`/api/tones/${preset ?? notes[0].preset}`));
  const output = createOutput(context.destination);
  for (const note of notes) playNote(output, tones, music, note, (seconds) => seconds);
  const sound = await context.startRendering();
  const reader = new FileReader();
  reader.readAsDataURL(new Blob([0, 1].map((side) => sound.getChannelData(side))));
  await until(() => reader.result);
  return reader.result.split(",")[1];
}"""


def test_each_part_sounds_as_in_the_download(page):
    def rendered(strip, preset=None):
        data = base64.b64decode(page.evaluate(RENDER, [id, strip, preset]))
        return np.frombuffer(data, np.float32).reshape(2, -1).T

    def likeness(*sounds):
        """The cosine between their spectrograms."""
        frames = (sound[: 46 * 4096].sum(axis=1).reshape(46, -1) for sound in sounds)
        one, other = (abs(np.fft.rfft(each * np.hanning(4096))).ravel() for each in frames)
        return one @ other / np.linalg.norm(one) / np.linalg.norm(other)

    id = edit(page, "sound", band(2))
    stems, gains = ZipFile(io.BytesIO(download(page, "WAV stems"))), []
    for strip, part in enumerate(["flute", "guitar", "bass", "drums"]):
        [name] = [name for name in stems.namelist() if part in name]
        ours, theirs = rendered(strip), soundfile.read(io.BytesIO(stems.read(name)))[0][: 4 * 48000]
        assert likeness(ours, theirs) > 0.95, part
        assert strip % 2 or likeness(rendered(strip, preset=0), theirs) < 0.9, part
        gains += list(20 * np.log10(ours.std(axis=0) / theirs.std(axis=0)))
    assert np.ptp(gains) < 2.5  # decibels, in each part's level on each side


def test_a_folder_plays_at_once_and_can_be_trained_on(page, folder):
    go(page, "Teach")
    page.locator("[webkitdirectory]").dispatch_event("change")
    expect(page.get_by_role("alert")).to_contain_text("empty")
    choose_folder(page, folder)
    hear_something(page)
    button(page, "Pause").click()
    radio(page, "3 skipped").check()
    expect(page.get_by_role("row", name="broken.mid")).to_contain_text("It is not MIDI")
    box(page, "Model").select_option("esn")
    button(page, "Train").dblclick()
    button(page, "Compose with the trained style").click()
    expect(box(page, "Style").locator(":checked")).to_have_text("Etudes (trained 1 min)")
    go(page, "Library")
    radio(page, "Styles").check()
    button(page, "Delete").first.click()
    expect(page.get_by_role("article")).to_have_count(1)
    radio(page, "All pieces").check()
    go(page, "Compose")
    expect(box(page, "Style")).to_have_value("built-in")


def test_the_listening_test_is_blind_on_a_shared_computer(page, folder):
    replies = []
    page.on("response", lambda reply: "/tests" in reply.url and replies.append(reply))
    go(page, "Listening test")
    choose_folder(page, folder)
    expect(radio(page, "3 read")).to_be_checked()
    radio(page, "6").check()
    button(page, "Make the test").click()
    box(page, "Your name").fill("Clara")
    button(page, "Take the test").click()
    expect(page.get_by_text("Clara: clip 1")).to_be_visible()
    clips = page.locator(".dots i").count()
    for clip in range(1, clips):
        page.get_by_role("button", name="A person").dblclick()
        expect(page.get_by_text(f"Clara: clip {clip + 1} of {clips}")).to_be_visible()
    seen = [reply.text() for reply in replies if reply.headers["content-type"].endswith("/json")]
    assert len(seen) == clips and not re.search(r"composed|seed|\.mid", "".join(seen))
    expect(page.get_by_role("button", name="A person")).to_be_enabled()
    page.keyboard.press("1")
    expect(page.get_by_role("heading", name=f"You got {clips // 2} of {clips}")).to_be_visible()

    page.reload()
    expect(box(page, "Your name")).to_have_value("")
    box(page, "Your name").fill("clara")
    button(page, "Take the test").click()
    expect(page.get_by_role("alert")).to_contain_text("Clara has finished")
    page.get_by_role("link", name="Results").click()
    expect(page.get_by_role("row", name="Clara")).to_contain_text(f"{clips // 2} of {clips}")
    expect(page.get_by_role("heading", name="no different from guessing")).to_be_visible()
    button(page, "Show who wrote each clip").click()
    expect(page.get_by_role("cell", name="The model")).to_have_count(clips // 2)


def test_a_duet_on_the_computers_keys_is_kept_once_and_without_its_tries(page, api):
    go(page, "Duet")
    box(page, "Pause").fill("0.3")
    box(page, "Tempo").fill("90")
    box(page, "Meter").select_option("3/4")
    page.keyboard.down("p")
    page.keyboard.press("Escape")
    page.keyboard.up("p")
    page.keyboard.type("adg", delay=20)
    expect(page.get_by_role("heading", name="Answering")).to_be_visible()
    page.reload()
    button(page, "Keep").dblclick()
    button(page, "Open").click()
    expect(about(page)).to_contain_text("3/4 · ♩ = 90")
    notes = bytes_to_piece(download(page, "MIDI")).notes
    assert notes.pitch[notes.track == 0].tolist() == [60, 64, 67] and notes.track.any()
    assert [piece["kind"] for piece in api.get("/state").json()["pieces"]].count("duet") == 1


def test_a_duet_on_midi_leaves_no_note_hanging(page):
    go(page, "Duet")
    button(page, "Connect a MIDI keyboard").click()
    box(page, "Answer through").select_option("Simulated synth")
    box(page, "Pause").fill("0.3")
    for stop in (
        "keyboard.send(0xb0, 123, 0)",
        "keyboard.unplug()",
        "location.hash = 'library', await until(() => document.title.startsWith('Library'))",
    ):
        sent = page.evaluate(
            """async () => {
              keyboard.sent = [];
              for (const pitch of [60, 64, 67]) {
                keyboard.send(0x91, pitch, 90), await sleep(60), keyboard.send(0xb1, 123, 0);
              }
              await until(() => keyboard.sent.length);
              STOP;
              return keyboard.sent;
            }""".replace("STOP", stop)
        )
        pressed, released = ([key for kind, key, _ in sent if kind == k] for k in (0x90, 0x80))
        assert pressed and sorted(pressed) == sorted(released)
    go(page, "Duet")
    button(page, "Start again").click()
    expect(page.locator(".notice")).to_contain_text("in the trash")


def test_the_library_and_its_trash_in_a_narrow_window(page, api):
    for title, key in [("Émilie", "Eb major"), ("Émile", "E major"), ("Emilia", "E major")]:
        api.post("/compose", json={"bars": 2, "key": key, "seed": 4711, "title": title})
    page.set_viewport_size({"width": 390, "height": 780})
    go(page, "Library")
    found = page.get_by_role("article")
    for words, count in [("emilie", 1), ("e flat major 4711", 1), ("E major emil", 2)]:
        box(page, "Search").fill(words)
        expect(found).to_have_count(count)
    button(page, "Delete").first.click()
    expect(found).to_have_count(1)
    button(page, "Delete").dispatch_event("click", {"detail": 2})
    page.get_by_role("link", name="Trash").click()
    button(page, "Restore Emilia").click()
    go(page, "Library")
    expect(found).to_have_count(2)
    button(page, "Use these settings").first.click()
    expect(box(page, "Seed")).to_have_value("4711")
    expect(radio(page, "1")).to_be_checked()
    for screen in ("Edit", "Duet", "Teach", "Listening test", "Library", "Compose"):
        go(page, screen)
        assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth"), screen
    page.set_viewport_size({"width": 1100, "height": 720})


FIRST_NOTE = """const canvas = document.querySelector(".roll canvas");
const { data } = canvas.getContext("2d").getImageData(49, 0, 1, canvas.height);
const blue = data.findIndex((value, i) => i % 4 === 2 && value > data[i - 2] + 80);
const { left, top } = canvas.getBoundingClientRect();
return [left + 49, top + blue / 4 + 5];"""


@pytest.mark.skipif(
    not (firefox.FIREFOX and firefox.PULSEAUDIO), reason="needs firefox, pulseaudio"
)
def test_firefox_chooses_a_folder_plays_and_edits(address, api, folder, tmp_path):
    piece = api.post("/pieces", params={"name": "tune.mid"}, content=melody()).json()["piece"]
    with firefox.firefox(tmp_path) as browser:
        browser.call("WebDriver:Navigate", url=f"{address}#listen")
        browser.run(PROBE)
        browser.choose_folder(".drop button", folder)
        browser.run("await until(() => document.body.innerText.includes('Etudes/slow/three.MID'))")
        browser.run("location.hash = args[0]", f"edit/{piece['id']}")
        browser.click("[aria-label=Play]")
        browser.run(
            "await until(() => struck.length && document.querySelector('.seek input').value > 0.2)"
        )
        browser.press(" ")
        browser.click("[aria-label=Tool] label:last-child")
        x, y = browser.run(FIRST_NOTE)
        browser.drag((x, y), (x, y - 26))  # two rows
        browser.press(firefox.UP)
        browser.run(
            "await until(() => document.querySelector('.history').innerText.includes('2 edits'))"
        )
        source = browser.run("return document.querySelector('.stage header a[download]').href")
    assert notes_of(urlopen(source).read()) ^ notes_of(melody()) == {(72, 0, 1), (75, 0, 1)}
