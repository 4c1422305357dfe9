"""Using the viewer as a person does: in Chromium, or by its forms over HTTP."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from html.parser import HTMLParser

import httpx2

from support.browsing import chromium


class Tab(HTMLParser):
    """A browser with no script. `text` and `forms` are those of the page that it is on."""

    def __init__(self, url):
        super().__init__()
        self.origin, _, self.token = url.partition("/?token=")
        self._client = httpx2.Client(follow_redirects=True, headers={"Origin": self.origin})

    def open(self, path):
        return self._show(self._client.get(f"{self.origin}{path}", params={"token": self.token}))

    def form(self, path):
        return next(each for each in self.forms if each[0].startswith(f"{path}?"))

    def send(self, form, **changed):
        """`form` is the path of one on this page, or one that was kept from an earlier page."""
        address, fields = self.form(form) if isinstance(form, str) else form
        response = self._client.post(self.origin + address, data=fields | changed)
        assert [each.status_code for each in response.history] == [303], response.text
        return self._show(response)

    def _show(self, response):
        assert response.status_code == 200, response.text
        self.text, self.forms, self.editor, self._is_editor = "", [], "", False
        self.feed(response.text)
        self.text = " ".join(self.text.split())
        return self.text

    def handle_starttag(self, tag, attrs):
        own, self._is_editor = dict(attrs), tag == "textarea"
        if tag == "form":
            self.forms.append((own["action"], {}))
        elif tag == "input" and own.get("type") == "hidden":
            self.forms[-1][1].setdefault(own["name"], []).append(own["value"])

    def handle_endtag(self, tag):
        self._is_editor = False

    def handle_data(self, data):
        self.text += data
        if self._is_editor:
            self.editor = self.forms[-1][1]["text"] = data.removeprefix("\n")


@contextmanager
def browsed(url, **device):
    with chromium() as browser:
        page, faults = browser.new_page(**device), []
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.goto(url)
        yield page
        assert faults == []


def in_a_terminal(command, *arguments, **options):
    """Runs a command while a browser is open, which has this thread's event loop."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(command, *arguments, **options).result()
