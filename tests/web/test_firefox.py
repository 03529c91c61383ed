"""The page in Firefox, which ends a page's requests before it tells the page of a reload."""

import threading

import pytest
from browser import PATIENCE
from firefox import firefox  # noqa: F401

from covey.web.runs import Run

ENTER = "\ue007"


@pytest.fixture
def window(firefox, address, shops, tmp_path):  # noqa: F811
    """The second screen, with the shops and a quick method."""
    (tmp_path / "shops.csv").write_bytes(shops)
    firefox.send("Navigate", url=address)
    firefox.find("#screen-start:not([hidden])")
    firefox.type("#file", str(tmp_path / "shops.csv"))
    firefox.find("#screen-table:not([hidden])")
    firefox.click("#option-method [value=kmeans]")
    return firefox


def test_a_reload_while_a_poll_is_in_flight_keeps_the_run(window, held_job, monkeypatch):
    asked, may_answer, status = threading.Event(), threading.Event(), Run.status

    def slow_status(run):
        asked.set()
        may_answer.wait(PATIENCE)
        return status(run)

    window.type("#option-k", "3" + ENTER)
    window.wait_until("document.querySelector('#running .detail').textContent")
    monkeypatch.setattr(Run, "status", slow_status)
    assert asked.wait(PATIENCE)
    window.send("Refresh")
    may_answer.set()
    window.find("#running:not([hidden])")
    held_job.set()
    window.find("#screen-groups:not([hidden]) #name-2")
    assert window.evaluate("document.querySelectorAll('#run-list li').length") == 1


def test_a_typed_name_and_the_place_in_the_report_outlive_a_reload(window):
    window.type("#option-k", "2" + ENTER)
    window.send("SwitchToFrame", element=window.find("#report iframe"))
    window.find("body[data-drawn]")
    window.evaluate("scrollTo(0, 900)")
    window.send("SwitchToParentFrame")
    window.wait_until("sessionStorage.getItem('covey-tab').includes('\"top\":900')")
    window.type("#name-0", " and sons")
    window.send("Refresh")
    window.wait_until("document.querySelector('#names-saved').textContent === 'Saved'")
    window.wait_until("document.querySelectorAll('iframe').length === 1")
    window.send("SwitchToFrame", element=window.find("#report iframe"))
    window.wait_until("scrollY === 900 && document.body.innerText.includes(' and sons')")
