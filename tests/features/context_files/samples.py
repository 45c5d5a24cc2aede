"""Documents as the usual libraries write them."""

import io


def pdf(*pages, password=None):
    """A page that is None is a picture, as from a scanner."""
    from fpdf import FPDF
    from PIL import Image

    document = FPDF()
    document.set_font("helvetica")
    if password:
        document.set_encryption(password, password)
    for text in pages:
        document.add_page()
        if text is None:
            document.image(Image.new("L", (8, 8)), 0, 0, document.w, document.h)
        else:
            document.multi_cell(0, text=text)
    return bytes(document.output())


def docx(*blocks):
    """A block is a paragraph, a (level, heading), or a table as a list of rows."""
    from docx import Document

    document = Document()
    for block in blocks:
        if isinstance(block, str):
            document.add_paragraph(block)
        elif isinstance(block, tuple):
            document.add_heading(block[1], block[0])
        else:
            table = document.add_table(0, len(block[0]))
            for row in block:
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    cell.text = text
    return _saved(document)


def xlsx(**sheets):
    """A cell is a value, or a (value, number format). The sheet `hidden` is so."""
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row, cells in enumerate(rows, 1):
            for column, given in enumerate(cells, 1):
                value, form = given if isinstance(given, tuple) else (given, None)
                cell = sheet.cell(row, column, value)
                cell.number_format = form or cell.number_format
    return _saved(book)


def _saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()
