"""The main path of the review page in Firefox."""

import pytest

from browser_support import firefox
from project_support import sizes_of
from review_support import served

PICTURES = "[...document.querySelectorAll('{}')].map((each) => each.naturalWidth > 0)"


def test_types_are_heard_sorted_and_found_in_their_recording(project, tmp_path):
    (profile := tmp_path / "profile").mkdir()
    with served(project.folder) as server, firefox(profile) as browser:
        from selenium.webdriver import ActionChains, Keys
        from selenium.webdriver.support.wait import WebDriverWait

        def until(condition):
            wait = WebDriverWait(browser, 120, poll_frequency=0.1)
            return wait.until(lambda _: browser.execute_script(f"return {condition}"), condition)

        def press(*keys):
            actions = ActionChains(browser)
            for key in "".join(keys):
                if key.isupper():  # without Shift, the page would take it for Caps Lock
                    actions.key_down(Keys.SHIFT).send_keys(key).key_up(Keys.SHIFT)
                else:
                    actions.send_keys(key)
            actions.perform()
            until("document.body.dataset.busy === 'false'")

        browser.set_window_size(1280, 800)
        browser.get(server.address)
        until("document.querySelector('#map').dataset.lit === '8'")
        until(f"{PICTURES.format('#wall img')}.filter(Boolean).length === 8")
        doubtful = project.ids("0", order="doubt")
        press(Keys.RIGHT, " ")
        assert until("document.querySelector('#sound').duration") == pytest.approx(0.5, abs=0.01)
        press("xx", "m2", Keys.ENTER, "ntrill", Keys.ENTER, "/1", Keys.ENTER, "g2", Keys.ENTER)
        assert set(project.ids("rejected")) == set(doubtful[:2])
        assert sizes_of(project) == {"trill": 5, "2": 17}

        press("z", "Lind", Keys.ENTER, "red", Keys.ENTER, Keys.RIGHT, "o")
        browser.refresh()
        until(f"{PICTURES.format('#recording-plot img')}[0]")
        press(";;")
        (resized,) = project.clips(project.added_later())
        assert (resized.type, resized.clip.individual) == ("1", "red")
        assert resized.audio.duration_s == pytest.approx(0.5 * 0.9**2, abs=0.001)
        press("Vq")
        press("1")
        assert project.history()[-1].kind == "answer"
        assert until("document.querySelector('#saved').textContent") == "✓ Saved"
