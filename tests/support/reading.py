"""The viewer's pages, read over HTTP."""

import html
import re

import httpx2


class Page:
    def __init__(self, markup):
        self.markup = markup
        self.text = _text(markup.partition("<main>")[2])

    def all(self, tag, name=""):
        """The text of each element that has this tag, and whose class begins with this name."""
        named = f'class="{name}[^>]*' if name else ""
        return [*map(_text, re.findall(f"(?s)<{tag} ?{named}>(.*?)</{tag}>", self.markup))]

    def links(self, part=""):
        paths = re.findall(r'href="(/[^"?#]*)', self.markup.partition("<main>")[2])
        return [each for each in dict.fromkeys(paths) if part in each]

    @property
    def verdict(self):
        return self.all("span", "badge")[0]

    @property
    def heads(self):
        """The result and the model of each trial that is shown."""
        return [*map(_text, re.findall(r'(?s)class="head .*?<h2>(.*?)</h2>', self.markup))]

    @property
    def trials(self):
        return re.findall(r"Trial (\d+) ·", self.text)


def _text(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


class Reader:
    def __init__(self, url):
        self._origin, _, self._query = url.partition("/?")
        self._client = httpx2.Client(verify=False)  # It spares loading certificates.

    def get(self, path):
        return self._client.get(f"{self._origin}{path}{'&' if '?' in path else '?'}{self._query}")

    def page(self, path):
        response = self.get(path)
        assert response.status_code == 200, (path, response.text)
        markup = response.text
        return Page(markup.partition('<div id="banner"')[0] + markup[markup.index("<main>") :])

    def crawl(self):
        """One page of each form, by its path."""
        pages, forms, left = {}, set(), ["/", "/skills/", "/models/"]
        while left:
            path = left.pop()
            if (form := re.sub(r"/\d+/", "/N/", path)) not in forms and path.endswith("/"):
                forms.add(form)
                pages[path] = self.page(path)
                left += pages[path].links()
        return pages
