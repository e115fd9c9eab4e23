"""Small PDFs, typeset by hand in the standard fonts."""

import textwrap

FONTS = {"roman": "Times-Roman", "bold": "Times-Bold", "italic": "Times-Italic"}
# Code 1 draws the ligature, as in TeX's fonts.
ENCODING = "<< /BaseEncoding /WinAnsiEncoding /Differences [1 /fi] >>"
PICTURE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q"
LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >> /ID [<00> <00>]"


def line(text, x, y, size=10, font="roman"):
    """`y` is measured down from the top of the page."""
    escaped = text.replace("(", r"\(").replace(")", r"\)").replace("ﬁ", r"\001")
    return f"BT /{font} {size} Tf {x} {792 - y} Td ({escaped}) Tj ET"


class Column:
    def __init__(self, x, y, letters):
        self.x, self.y, self.letters, self.drawn = x, y, letters, []

    def heading(self, text, size=12, font="bold"):
        self.y += 8
        return self.text(text, size, font)

    def text(self, text, size=10, font="roman"):
        """Wrapped to the column, and also at each line break in `text`."""
        for part in text.split("\n"):
            for row in textwrap.wrap(part, self.letters * 10 // size, break_on_hyphens=False):
                self.drawn.append(line(row, self.x, self.y, size, font))
                self.y += 1.2 * size
        self.y += 8
        return self


def pdf(pages, trailer=""):
    """Each page is a list of drawing commands."""
    fonts = " ".join(
        f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{font} /Encoding {ENCODING} >>"
        for name, font in FONTS.items()
    )
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"]
    for commands in pages:
        content = "\n".join(commands)
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {len(objects) + 2} 0 R "
            f"/Resources << /Font << {fonts} >> >> >>"
        )
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    text, index = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += f"{len(text):010d} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    end = f"xref\n0 {size}\n{index}trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{len(text)}\n%%EOF\n"
    return (text + end).encode("cp1252")
