import shutil
from dataclasses import replace

import pytest

from driftlet.dashboard import serving
from support.stocked import add_device, add_episode, add_history

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
MARKUP = '<img src=x onerror="alert(1)">'
TOKEN = "sixteen-characters"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        yield context.new_page()


def test_from_the_fleet_to_an_answer_an_undo_and_a_rollback(page, store, rig_model):
    model = replace(rig_model, classes=("damaged", MARKUP, "misaligned"))
    add_device(store, "a", MARKUP, "drifted", **{"class": MARKUP})
    add_history(store, ["a"], 30, 3)
    store.versions.add("a", model, MARKUP)
    store.log.add("a", [(0, MARKUP)])
    _, question = add_episode(store, "a", model)
    requests, complaints = [], []
    page.clock.install(time=0)
    page.clock.pause_at(3600)  # so that no refresh replaces a link in the middle of a click
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)

    def follow(name, plots):
        page.get_by_role("main").get_by_role("link", name=name).first.click()
        page.wait_for_load_state()
        expect(page.locator("img")).to_have_count(plots)
        for image in page.locator("img").all():
            expect(image).not_to_have_js_property("naturalWidth", 0)

    with serving(store, "0") as url:
        page.goto(url)
        follow(MARKUP, plots=1)
        follow("answer 1 question", plots=1)
        page.get_by_role("button", name=MARKUP).click()
        expect(page.get_by_role("status")).to_contain_text(MARKUP)
        assert store.questions.standing(question).label == MARKUP
        page.get_by_role("button", name="Undo").click()
        page.get_by_label("A new class").fill("loose belt")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text("loose belt")
        assert [(one.label, not one.undone) for one in store.questions.history(question)] == [
            (MARKUP, 0),
            ("loose belt", 1),
        ]
        follow("Its episode", plots=2)
        follow("Details and log", plots=0)
        expect(page.locator("#log")).to_contain_text(MARKUP)
        follow("Model", plots=2)
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Roll back").click()
        expect(page.get_by_text("Version 1 has been asked for")).to_be_visible()
        assert store.requests.waiting("a")[-1].arguments == {"version": 1}
        assert (complaints, [other for other in requests if not other.startswith(url)]) == ([], [])


def test_a_page_keeps_up_spares_typing_and_says_when_it_is_cut_off(page, store, rig_model):
    add_device(store, "a")
    add_episode(store, "a", rig_model)
    page.clock.install()
    with serving(store, "0", TOKEN) as url:
        assert (TOKEN in url, page.goto(url).status) == (False, 401)
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button").click()
        expect(page.get_by_role("heading")).to_have_text("Devices")
        page.goto(f"{url}devices/a/questions")
        page.get_by_label("A new class").fill("half typ")
        add_device(store, "a", silent=600)
        add_episode(store, "a", rig_model, number=2)
        page.clock.fast_forward(3000)
        expect(page.get_by_role("heading", level=1)).to_contain_text("stale")
        expect(page.get_by_label("A new class")).to_have_value("half typ")
    page.clock.fast_forward(3000)
    expect(page.get_by_role("alert")).to_be_visible()


def test_on_a_phone_nothing_is_out_of_sight(page, store, rig_model):
    add_device(store, "a", "Line 2 conveyor gearbox, drive end, " + "x" * 40, "drifted")
    store.versions.add("a", rig_model, "taken from a folder with a long name")
    add_episode(store, "a", rig_model)
    page.set_viewport_size({"width": 360, "height": 700})
    with serving(store, "0") as url:
        for path in ("", "timeline", "devices/a/model"):
            page.goto(url + path)
            edges = "[...document.querySelectorAll('main *')].map((part) => part.getBoundingClientRect().right)"
            assert max(page.evaluate(edges)) <= 360, path
        assert 0 < page.evaluate("document.images[0].naturalWidth") < 480


def test_another_sites_form_is_refused(page, store):
    add_device(store, "a")
    with serving(store, "0") as url:
        page.set_content(f'<form method="post" action="{url}devices/a/name"><button name="name" value="x">Go</button>')
        page.get_by_role("button").click()
        expect(page.get_by_text("Another site may not")).to_be_visible()
    assert store.devices.get("a").name == "a"
