"""PDF, a page at a time."""

import pypdfium2
from pypdfium2 import raw

from perdure.features.context_files.reading.sections import Reading, Section, Unreadable
from perdure.features.context_files.reading.text import with_plain_line_ends

STAMP_CHARACTERS = 60  # A scanner may add a page number or its own name as text.
SCANNED_SHARE = 0.5  # Of a page that one picture covers.
NAMED_PAGES = 10
HYPHEN_AT_LINE_END = dict.fromkeys([0x02, 0xFFFE])  # As PDFium marks it.


def read_pdf(data: bytes) -> Reading:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("It is encrypted. Save a copy without the password.") from None
        raise
    sections, scanned = [], []
    with document:
        for number, page in enumerate(document, 1):
            text = page.get_textpage().get_text_range().translate(HYPHEN_AT_LINE_END).strip()
            if len(text) < STAMP_CHARACTERS and _is_a_picture(page):
                scanned.append(str(number))
            if text:
                sections.append(Section(f"page={number}", "", with_plain_line_ends(text)))
            page.close()
        if not sections or len(scanned) == len(document):
            raise Unreadable("It is scanned, and has no text. Run it through OCR first.")
    pages = ", ".join(scanned[:NAMED_PAGES]) + (" and more" if scanned[NAMED_PAGES:] else "")
    return Reading(sections, omission=f"Scanned pages were left out: {pages}." if pages else None)


def _is_a_picture(page: pypdfium2.PdfPage) -> bool:
    width, height = page.get_size()
    bounds = (picture.get_bounds() for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    areas = ((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(sum(areas) > SCANNED_SHARE * width * height)
