"""Korean PDFs built in code, so that a test chooses the order in which they store their text."""

SIZE = 10


def width(text):
    return sum(SIZE / 2 if letter.isascii() else SIZE for letter in text)


def text(x, y, words):
    return f"BT /F {SIZE} Tf {x} {y} Td <{words.encode('utf-16-be').hex()}> Tj ET\n"


def letters(x, y, words):
    """One drawing for each letter, and none for a space."""
    return [text(x + width(words[:at]), y, letter) for at, letter in enumerate(words) if letter != " "]


def rule(x1, y1, x2, y2):
    return f"{x1} {y1} m {x2} {y2} l S\n"


def table(rows, top=700, column=120, height=20):
    right, bottom = 50 + column * len(rows[0]), top - height * len(rows)
    parts = [rule(50, y, right, y) for y in range(bottom, top + 1, height)]
    parts += [rule(x, bottom, x, top) for x in range(50, right + 1, column)]
    for down, row in enumerate(rows):
        parts += [
            text(54 + column * at, top - height * down - 14, cell) for at, cell in enumerate(row) if cell
        ]
    return parts


def korean_pdf(*pages):
    numbers = range(10, 10 + 2 * len(pages), 2)
    objects = "".join(
        f"{number} 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {number + 1} 0 R"
        f"/Resources<</Font<</F 4 0 R>>>>>> endobj\n"
        f"{number + 1} 0 obj <<>> stream\n0.5 w {''.join(page)}\nendstream endobj\n"
        for number, page in zip(numbers, pages, strict=True)
    )
    return f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[{" ".join(f"{number} 0 R" for number in numbers)}]/Count {len(pages)}>> endobj
4 0 obj <</Type/Font/Subtype/Type0/Encoding/UniKS-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0
/BaseFont/HYSMyeongJo-Medium/W[1 95 500]/CIDSystemInfo<</Registry(Adobe)/Ordering(Korea1)>>>>]>> endobj
{objects}trailer <</Root 1 0 R>>"""
