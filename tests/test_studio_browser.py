"""Every flow of the studio, end to end: a real server process and real Chromium."""

import re

import httpx2
import pytest
from playwright.sync_api import expect
from studio_music import MARKUP, folder_files, melody, study

import ritornello as rt
from benchmarks.browser import CHROMIUM, PROBE, chromium, running_studio
from ritornello.music.piece import Track

PATIENCE_MS = 180_000  # a first run compiles


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("the studio's browser tests need chromium, and there is none on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory):
    with running_studio(tmp_path_factory.mktemp("library")) as (found, _):
        yield found


@pytest.fixture
def page(browser, address):
    """Fails the test if a script fails, or if the page asks anything of another address."""
    faults = []
    with browser.new_context(base_url=address, viewport={"width": 1100, "height": 720}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(PROBE)
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("request", lambda asked: address in asked.url or faults.append(asked.url))
        yield opened
    assert faults == []


@pytest.fixture
def folder(tmp_path):
    for name, data in folder_files().items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    return tmp_path / "Etudes"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def box(page, label):
    return page.get_by_label(label, exact=True).filter(visible=True)


def about(page):
    return page.locator(".heading p:visible")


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


def download(page, form, path):
    page.locator(".stage summary:visible").click()
    with page.expect_download() as saving:
        button(page, form).click()
    saving.value.save_as(path)
    return path


def choose_folder(page, folder):
    with page.expect_file_chooser() as chooser:
        button(page, "Choose a folder").click()
    chooser.value.set_files(folder)
    expect(page.get_by_role("radio", name="3 read")).to_be_visible()


def test_one_click_plays_and_the_score_follows(page):
    page.goto("/")
    box(page, "Bars").fill("8")
    button(page, "Play something new").click()
    hear_something(page)
    expect(page.locator("button.take")).to_have_count(3)
    marker = page.locator(".bar-marker")
    expect(marker).not_to_have_attribute("style", marker.get_attribute("style"))
    assert page.locator(".page img").first.evaluate("image => image.naturalWidth") > 0
    first = about(page).inner_text()
    page.locator("button.take").nth(1).click()
    expect(about(page)).not_to_have_text(first)
    go(page, "Library")
    button(page, "Playing").click()
    expect(button(page, "Pause")).to_have_count(0)


def test_composing_and_editing_by_keyboard_alone(page):
    def tab_to(target, keys="Tab"):
        for _ in range(60):
            if target.evaluate("element => element === document.activeElement"):
                return
            page.keyboard.press(keys)
        raise AssertionError(f"{target} cannot be reached")

    page.goto("/")
    for label, typed in [("Key", "G mi"), ("Meter", "3/4"), ("Tempo", "90"), ("Bars", "4")]:
        tab_to(box(page, label))
        page.keyboard.type(typed)
    page.keyboard.press("Enter")
    expect(about(page)).to_contain_text("G minor · 3/4 · ♩ = 90 · 4 bars")
    tab_to(page.locator(".stage").get_by_role("link", name="Edit"))
    page.keyboard.press("Enter")
    expect(button(page, "Undo")).to_be_visible()
    tab_to(page.get_by_role("application"))
    for key in ("Space", "Home", "ArrowRight", "Shift+ArrowRight"):
        page.keyboard.press(key)
    tab_to(button(page, "Rewrite"), "Shift+Tab")
    page.keyboard.press("Enter")
    expect(about(page)).to_contain_text("Rewrote bars 2\u20133")
    page.keyboard.press("Control+z")
    expect(about(page)).not_to_contain_text("Rewrote")


def test_editing_a_dropped_file(page, tmp_path):
    page.goto("/#edit")
    expect(button(page, "Open a file").last).to_be_visible()
    data = study(tracks=(Track(MARKUP), Track("Piano left", channel=1)))
    drop(page, f"{MARKUP}.mid", data)
    expect(about(page)).to_contain_text("Your file")
    expect(box(page, "Name")).to_have_value(MARKUP)
    expect(box(page, "Melody")).to_contain_text(MARKUP)
    drop(page, "holiday.mid", b"a picture")
    expect(page.get_by_role("alert")).to_contain_text("Cannot open holiday.mid. It is not MIDI.")

    page.get_by_role("radio", name="Roll").check()
    roll = page.get_by_role("application").bounding_box()
    page.mouse.move(roll["x"] + 38 + 2.5 * 4 * 14, roll["y"] + 100)
    page.mouse.down()
    page.mouse.move(roll["x"] + 38 + 3.5 * 4 * 14, roll["y"] + 100)
    page.mouse.up()
    page.get_by_role("radio", name="Left").check()
    button(page, "Rewrite").click()
    expect(about(page)).to_contain_text("Rewrote bars 3\u20134, left hand")
    box(page, "New bars").fill("2")
    button(page, "Extend").click()
    expect(about(page)).to_contain_text("10 bars")
    button(page, "Undo").click()
    expect(about(page)).to_contain_text("8 bars")
    button(page, "Redo").click()
    assert rt.read(download(page, "MIDI", tmp_path / "longer.mid")).bars.count == 10

    page.reload()
    for before in ("Rewrote", "Your file"):
        button(page, "Undo").click()
        expect(about(page)).to_contain_text(before)
    assert download(page, "MIDI", tmp_path / "first.mid").read_bytes() == data
    assert page.locator("img[src=x]").count() == 0

    drop(page, "book.abc", b"X:1\nT:Up\nK:C\nCDEF GABc|\n\nX:2\nT:Down\nK:C\ncBAG FEDC|\n")
    box(page, "Tune").select_option("2 Down")
    button(page, "Open").click()
    expect(box(page, "Name")).to_have_value("Down")

    drop(page, "tune.mid", melody())
    expect(box(page, "Name")).to_have_value("tune")
    button(page, "Harmonize").click()
    expect(about(page)).to_contain_text("Harmonized")
    button(page, "Pause").click()
    assert b"<score-partwise" in download(page, "Score (MusicXML)", tmp_path / "s").read_bytes()
    assert download(page, "Audio (WAV)", tmp_path / "sound").read_bytes()[:4] == b"RIFF"


def test_a_long_piece_can_be_cancelled(page):
    page.goto("/")
    box(page, "Bars").fill("2000")
    button(page, "Compose").click()
    expect(page.locator("progress:visible")).to_have_attribute("value", re.compile("."))
    button(page, "Cancel").click()
    expect(button(page, "Cancel")).to_be_hidden()
    box(page, "Bars").fill("2")
    box(page, "Form").select_option("ABACA")
    button(page, "Compose").click()
    expect(page.get_by_role("alert")).to_contain_text("does not fit in 2 bars")


def test_teaching_while_composing(page, folder):
    page.goto("/#teach")
    choose_folder(page, folder)
    page.get_by_role("radio", name="3 skipped").check()
    expect(page.get_by_role("row", name="broken.mid")).to_contain_text("It is not MIDI")
    button(page, "Learn this style").click()
    button(page, "Cancel").click()
    expect(page.get_by_text("no style was kept")).to_be_visible()

    page.get_by_role("radio", name="10 min").check()
    button(page, "Learn this style").click()
    expect(page.locator(".curve circle").first).to_be_visible()
    go(page, "Compose")
    box(page, "Bars").fill("2")
    button(page, "Compose").click()
    hear_something(page)
    button(page, "Pause").click()
    page.get_by_role("link", name="Learning").click()
    button(page, "Stop and keep the best").click()
    button(page, "Compose in this style").click()
    box(page, "Bars").fill("2")
    box(page, "Style").select_option(label="Etudes: Slow")
    button(page, "Compose").click()
    expect(about(page)).to_contain_text("Etudes · Slow")
    go(page, "Library")
    page.get_by_role("radio", name="Styles").check()
    expect(page.get_by_role("article")).to_contain_text("stopped early")


def test_the_listening_test_is_blind(page, folder):
    replies = []
    page.on("response", lambda reply: "/tests" in reply.url and replies.append(reply))
    page.goto("/#listen")
    choose_folder(page, folder)
    page.get_by_role("radio", name="6", exact=True).check()
    button(page, "Make the test").click()
    box(page, "Your name").fill(MARKUP)
    button(page, "Take the test").click()
    page.evaluate("until(() => document.querySelector('audio').currentTime > 0)")
    clips = page.locator(".dots i").count()
    for place in range(1, clips):
        page.keyboard.press("1")
        expect(page.get_by_text(f"Clip {place + 1} of")).to_be_visible()
    seen = [reply.text() for reply in replies if reply.headers["content-type"].endswith("/json")]
    assert len(seen) > clips and not re.search(r"composed|seed|\.mid", "".join(seen))
    page.get_by_role("button", name="A person").click()
    expect(page.get_by_role("heading", name=f"You got {clips // 2} of {clips}")).to_be_visible()
    expect(page.get_by_role("cell", name="The model")).to_have_count(clips // 2)


def test_a_duet_on_the_computers_keys(page):
    page.goto("/#duet")
    expect(page.get_by_role("heading", name="Your turn")).to_be_visible()
    for key in "adgk":
        page.keyboard.down(key)
        expect(page.locator(".key.yours")).to_have_text(key.upper())
        page.keyboard.up(key)
    page.evaluate("until(() => document.querySelector('[data-state=answering]') && struck[4])")
    button(page, "Keep in the library").click()
    expect(page.locator(".key.answer")).to_have_count(0)
    button(page, "Open").click()
    expect(box(page, "Melody")).to_contain_text("YouRitornello")


def test_a_duet_on_midi_leaves_no_note_hanging(page):
    page.goto("/#duet")
    button(page, "Connect a MIDI keyboard").click()
    box(page, "Answer through").select_option("Simulated synth")
    box(page, "Pause").fill("0.3")
    for stop in (
        "keyboard.send(0x90, 30, 1), keyboard.send(0xb0, 123, 0)",
        "keyboard.unplug()",
        "dispatchEvent(new KeyboardEvent('keydown', { key: 'Escape' }))",
        "location.hash = 'library', await until(() => document.title.startsWith('Library'))",
    ):
        sent = page.evaluate(
            """async () => {
              keyboard.sent = [];
              for (const pitch of [60, 64, 67]) {
                keyboard.send(0x91, pitch, 90), await sleep(60), keyboard.send(0x91, pitch, 0);
              }
              await until(() => keyboard.sent.length);
              STOP;
              return keyboard.sent;
            }""".replace("STOP", stop)
        )
        pressed, released = ([key for kind, key, _ in sent if kind == k] for k in (0x90, 0x80))
        assert pressed and sorted(pressed) == sorted(released)


def test_the_library_in_the_dark_at_a_tablets_width(page, address):
    httpx2.post(
        f"{address}api/compose", json={"bars": 2, "key": "F# minor", "seed": 4711}, timeout=None
    )
    page.set_viewport_size({"width": 768, "height": 1024})
    page.emulate_media(color_scheme="dark")
    page.goto("/#library")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    box(page, "Search").fill("seed 4711")
    expect(page.get_by_role("article")).to_have_count(1)
    box(page, "Name").fill("Evening")
    button(page, "Favourite").click()
    expect(button(page, "Favourite")).to_have_attribute("aria-pressed", "true")
    button(page, "Delete").click()
    expect(page.get_by_role("article")).to_have_count(0)
    button(page, "Undo").click()
    expect(box(page, "Name")).to_have_value("Evening")
    button(page, "Use these settings").click()
    expect(box(page, "Seed")).to_have_value("4711")
    expect(box(page, "Key")).to_have_value("F# minor")
    for screen in ("Edit", "Duet", "Teach", "Listening test", "Library", "Compose"):
        go(page, screen)
        assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
