"""File checks and judges read a document as its text."""

import io
import json

import docx
import openpyxl
import pptx
import pypdf
import pytest
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from skillgauge.kernel import File, Trace
from support.scripted import Scripted
from support.skills import write_skill


def saved(save):
    save(stream := io.BytesIO())
    return stream.getvalue()


def word():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Heading"
    left, right = document.add_table(1, 2).rows[0].cells
    left.text, right.text = "Total", "42"
    return saved(document.save)


def excel():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Heading", "=A2+B2"])
    workbook.create_sheet().append(["Total", 42])
    return saved(workbook.save)


def slides():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Heading"
    table = slide.shapes.add_table(1, 2, 0, 0, 9, 9).table
    table.cell(0, 0).text, table.cell(0, 1).text = "Total", "42"
    return saved(deck.save)


def pdf():
    def names(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer, text = pypdf.PdfWriter(), StreamObject()
    page = writer.add_blank_page(200, 200)
    font = names(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page[NameObject("/Resources")] = names(Font=names(F=font))
    text.set_data(b"BT /F 9 Tf 9 9 Td (Heading Total | 42) Tj ET")
    page.replace_contents(text)
    return saved(writer.write)


DOCUMENTS = {"a.docx": word, "a.XLSX": excel, "a.pptx": slides, "a.pdf": pdf}


def passes(folder, name, content, kind, text):
    """None if it is ungraded."""
    check = {"type": kind, "target": text, "file": name}
    skill = write_skill(folder, cases=[{"id": "a", "prompt": "Write.", "assertions": [check]}])
    trace = Trace(output="", model="m", files=(File(name, content),))
    [asset] = Scripted(lambda *_: trace).run(skill, "m", repeats=1).assets
    return bool(asset.passed) if asset.passed + asset.failed else None


@pytest.mark.parametrize("name", DOCUMENTS)
def test_checks_see_its_text_and_its_tables(name, tmp_path):
    content = DOCUMENTS[name]()
    assert passes(tmp_path, name, content, "contains", "Total | 42") is True
    assert passes(tmp_path, name, content, "not_contains", "Heading") is False
    assert passes(tmp_path, name, content, "contains", "xml") is False


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize(("kind", "text"), [("contains", "Total"), ("not_contains", "Draft")])
def test_a_fake_document_fails(name, kind, text, tmp_path):
    assert passes(tmp_path, name, b"Total | 42", kind, text) is False


@pytest.mark.parametrize(
    ("name", "content"), [("a.png", b"\x89PNG\0\0"), ("a.docx", b"\xd0\xcf\x11\xe0 locked")]
)
def test_a_file_that_cannot_be_read_is_ungraded(name, content, tmp_path):
    assert passes(tmp_path, name, content, "not_contains", "Draft") is None


def test_a_judge_sees_its_text(tmp_path):
    def script(model, request):
        if model != "judge":
            return Trace(output="Saved.", model=model, files=(File("a.docx", word()),))
        verdict = {"evidence": "Total | 42", "reason": "So.", "met": "Total | 42" in request.prompt}
        return json.dumps({"verdicts": [verdict | {"criterion": 1}]})

    skill = write_skill(tmp_path, cases=[{"id": "a", "prompt": "Sum.", "rubric": ["Has a total."]}])

    assert Scripted(script).run(skill, repeats=1, judges="scripted:judge").assets[0].passed == 1
