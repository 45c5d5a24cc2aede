"""Files of each kind, as people save them."""

import asyncio
import datetime
import random

import pytest

from perdure.features.context_files.reading import converter
from perdure.features.context_files.reading.kinds import kind_of
from perdure.features.context_files.reading.passages import PASSAGE_BYTES, convert
from perdure.features.context_files.reading.sections import Unreadable
from tests.features.context_files.samples import docx, pdf, xlsx


def read(name, data):
    data = data.encode() if isinstance(data, str) else data
    return [passage[:3] for passage in convert(kind_of(name), data).passages]


def texts(name, data):
    return "\n".join(text for _, _, text in read(name, data))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_markdown_is_cut_at_its_headings(line_end):
    text = (
        "\ufeff---\ntitle: Help\n---\nWelcome.\n\n# *Refunds*\n##\u00a0Timing\nFive days.\n"
        "```\n# No heading\n```\nTiming\n------\nOr six.\n# Tea {#cuppa}\nHot."
    )
    assert read("a.MD", text.replace("\n", line_end)) == [
        ("", "Help", "Welcome."),
        ("timing", "Help > Refunds > Timing", "Five days.\n```\n# No heading\n```"),
        ("timing-1", "Help > Refunds > Timing", "Or six."),
        ("cuppa", "Help > Tea", "Hot."),
    ]


def test_html_is_read_as_it_is_shown():
    page = """<title>Shop</title><style>p {}</style><script>track()</script><nav>Home</nav>
    <h1>Help</h1><h2 id=when>Timing <a>¶</a></h2><p>Re<b>fund</b>s &amp; returns<!-- draft -->
    <ul><li>Card<li>Cash</ul><table><tr><td>EU<td>5</table><div hidden>Folded.</div>"""
    text = "Refunds & returns\n\n- Card\n- Cash\n\nEU | 5\n\nFolded."
    assert read("a.html", page) == [("when", "Help > Timing", text)]


def test_code_in_html_keeps_its_indentation():
    code = "limits:\n  seconds:  5\nall:\n\tmake"
    assert (
        texts("a.html", f"<p>Write   this:<pre><code>{code}</code></pre>")
        == f"Write this:\n\n{code}"
    )


def test_word_is_cut_at_its_headings_and_a_pdf_at_its_pages():
    word = docx((1, "Refunds"), "Five days.", (2, "Fees"), [["Card", "1 €"], ["Cash", "None"]])
    assert read("a.docx", word) == [
        ("refunds", "Refunds", "Five days."),
        ("fees", "Refunds > Fees", "Card | 1 €\nCash | None"),
    ]
    partly_scanned = pdf("One.", None, "Three.")
    assert read("a.pdf", partly_scanned) == [("page=1", "", "One."), ("page=3", "", "Three.")]
    assert convert("pdf", partly_scanned).omission == "Scanned pages were left out: 2."


@pytest.mark.parametrize(
    "table",
    [
        'Item,Price\nTea,"1,5"\nJam,"2,5"\n',
        "Item;Price\r\nTea;1,5\r\nJam;2,5",
        "Item\tPrice\nTea\t1,5\n\nJam\t2,5\n\t\n",
        "sep=|\nItem|Price\nTea|1,5\nJam|2,5\n",
        '"Item"; "Price";\n"Tea"; "1,5";\n"Jam"; "2,5";\n',
        "Prices, winter;\n;\nItem;Price\nTea;1,5\nJam;2,5\n",
        "Prices, winter\n\nItem;Price\nTea;1,5\nJam;2,5\n",
    ],
)
def test_a_table_has_each_value_after_its_column(table):
    lines = texts("a.csv", table).removeprefix("Prices, winter\n")
    assert lines == "Item: Tea | Price: 1,5\nItem: Jam | Price: 2,5"


def test_a_workbook_is_read_as_excel_shows_it():
    header = ["Item", "Price", "Tax", "Code", "Since"]
    tea = [
        "Tea",
        (1.5, "#,##0.00 [$€-407]"),
        (0.07, "0%"),
        (42, "00000"),
        datetime.date(2024, 2, 1),
    ]
    book = xlsx(Prices=[["Winter"], [], header, tea], hidden=[["Margin", "90"]])
    row = "Item: Tea | Price: 1.5 € | Tax: 7% | Code: 00042 | Since: 2024-02-01"
    assert read("a.xlsx", book) == [("sheet=prices&row=1", "Prices", f"Winter\n{row}")]
    assert convert("xlsx", book).omission is None
    assert "no results" in convert("xlsx", xlsx(Sums=[["Total"], ["=1+1"]])).omission


GERMAN = "Die Rückerstattung dauert fünf Tage. Größere Beträge über 50 € prüfen wir."


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((GERMAN, each) for each in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")),
        ("Café closed.", "cp1252"),
        ("Un remboursement est effectué après réception, sous cinq jours ouvrés.", "mac-roman"),
        ("Zwrot pieniędzy następuje w ciągu pięciu dni od złożenia zamówienia.", "cp1250"),
        ("Возврат денег занимает пять рабочих дней после получения товара.", "cp1251"),
        ("返金には五営業日かかります。パスワードを忘れた場合は再設定できます。", "shift-jis"),
        ("退款将在五个工作日内到账。如果您忘记了密码可以重新设置。", "gbk"),
        ("환불은 영업일 기준 오일이 걸립니다. 비밀번호를 다시 설정할 수 있습니다.", "euc-kr"),
    ],
)
def test_text_is_read_in_any_encoding(text, encoding):
    for name in ("a.txt", "a.md", "a.html"):
        assert texts(name, text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("row", "encoding"),
    [
        *((row, "cp1252") for row in ("Tea;£2", "Jam;4,50 €", "Größe;½", "It\u2019s;René")),
        ("Dvořák;Plzeň", "cp1250"),
        ("Jörg;Köln", "mac-roman"),
        ("Иван;Москва", "cp1251"),
    ],
)
def test_a_table_with_few_letters_to_tell_by_is_not_misread(row, encoding):
    for rows in (row, "\n".join([*(f"n{n}@example.com;{n},50" for n in range(300)), row, row])):
        table = f"item;price\n{rows}\n"
        assert convert("csv", table.encode(encoding)).text == table


def test_an_encoding_in_doubt_is_named_as_the_cause():
    for data in ("ad;şehir\nAyşe;İstanbul".encode("cp1254"), GERMAN.encode() + b"\xff"):
        with pytest.raises(Unreadable, match="Save it as UTF-8"):
            read("a.csv", data)
    page = '<meta charset="windows-1254"><p>Ayşe'
    assert texts("a.html", page.encode("cp1254")) == texts("a.html", page) == "Ayşe"


@pytest.mark.parametrize("ending", [". ", "\n", " ", "。", ""])
def test_a_long_section_is_cut_without_loss(ending):
    chance = random.Random(0)
    letters = "退款到账" if ending in ("。", "") else "abcd"
    text = "".join("".join(chance.choices(letters, k=30)) + ending for _ in range(400))
    parts = [part for _, _, part in read("a.txt", text)]
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert all(PASSAGE_BYTES / 3 < len(part.encode()) <= PASSAGE_BYTES for part in parts)
    assert all(part.endswith(ending.strip()) for part in parts)


def test_a_long_table_is_cut_between_its_rows():
    table = "| Tea | It is hot. Drink it soon. Or later. |\n" * 200
    assert all(part.startswith("| Tea") for _, _, part in read("a.md", table))


def causes(*files):
    """Through one child process. A file that is read gives its text."""

    async def each_in_turn():
        reader, found = converter.Converter(), []
        for name, data in files:
            try:
                found.append((await reader.convert(kind_of(name), data)).text)
            except Unreadable as error:
                found.append(str(error))
        await reader.aclose()
        return found

    return asyncio.run(each_in_turn())


def test_a_file_that_cannot_be_read_has_its_cause():
    office = bytes.fromhex("d0cf11e0a1b11ae1")
    files = {
        "scanned": ("a.pdf", pdf(None)),
        "encrypted. ": ("a.pdf", pdf("Secret", password="x")),
        "no PDF": ("a.pdf", pdf("Cut")[:200]),
        "no DOCX": ("a.docx", b"Plain."),
        "no XLSX": ("a.xlsx", b""),
        "encrypted": ("a.xlsx", office + "EncryptedPackage".encode("utf-16-le")),
        "old format": ("a.doc", office),
        "not text": ("a.pptx", xlsx(a=[[1]])),
        "NUL": ("a.txt", b"A line of a log.\0 And one more."),
        "scripts": ("a.html", b"<div id=app></div><script src=app.js></script>"),
        "Fine.": ("a.txt", b"Fine."),
    }
    found = causes(*files.values())
    assert [cause for part, cause in zip(files, found, strict=True) if part not in cause] == []


@pytest.mark.parametrize(
    ("cap", "value", "cause"),
    [("MAX_SECONDS", 1, "over 1 seconds"), ("MAX_MEMORY", 60 << 20, "over 60 MiB")],
)
def test_a_file_is_stopped_at_a_cap_and_the_next_is_read(monkeypatch, cap, value, cause):
    monkeypatch.setattr(converter, cap, value)
    stopped, following = causes(("a.html", b"<p>a</p>" * 2_000_000), ("b.txt", b""))
    assert cause in stopped and following == ""
