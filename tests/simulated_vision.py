"""Simulated vision models for the examples. All that they know of a picture is its pixels."""

import base64
import io
import re

import numpy
from PIL import Image, ImageColor, ImageDraw
from simulated_model import completion, text_of, tool_call


def pictures(request):
    contents = (m["content"] for m in request["messages"] if isinstance(m.get("content"), list))
    urls = [part["image_url"]["url"] for parts in contents for part in parts if "image_url" in part]
    files = (io.BytesIO(base64.b64decode(url.partition(",")[2], validate=True)) for url in urls)
    return [Image.open(file).convert("RGB") for file in files]


def find_word(picture, word, size):
    """The middle of where a word stands, black on white, or None."""
    sheet = Image.new("L", (400, 60), 255)
    pen = ImageDraw.Draw(sheet)
    pen.text((10, 10), word, 0, font_size=size)
    shape = sheet.crop(sheet.point(lambda shade: 255 - shade).getbbox())
    page = picture.convert("L")
    row = shape.height // 2
    stripe = shape.crop((0, row, shape.width, row + 1)).tobytes()
    for found in re.finditer(re.escape(stripe), page.tobytes()):
        y, x = divmod(found.start(), page.width)
        if page.crop((x, y - row, x + shape.width, y - row + shape.height)) == shape:
            return x + shape.width // 2, y
    return None


def where_coloured(picture, colour):
    return numpy.abs(numpy.asarray(picture, int) - ImageColor.getrgb(colour)).sum(axis=2) < 60


def chart_reader(request):
    said = "\n".join(map(text_of, request["messages"]))
    high, low = re.search(r"sold in (\w+) than in (\w+)", said).groups()
    if "Read from the chart" not in said:
        more, fewer = (int(re.search(rf"{month} \D+(\d+)", said)[1]) for month in (high, low))
        return completion(f"{more} - {fewer} = {more - fewer}. Final answer: {more - fewer}")
    [chart] = pictures(request)
    at_20, at_100 = (find_word(chart, tick, 15)[1] for tick in ("20", "100"))

    def height(month):
        top = where_coloured(chart, "steelblue")[:, find_word(chart, month, 15)[0]].argmax()
        return int(round(20 + 80 * (at_20 - top) / (at_20 - at_100), -1))

    return completion(
        f"The bar for {high} reaches {height(high)}, and the bar for {low} reaches {height(low)}."
    )


def kiosk_operator(request):
    size, drink = re.search(r"Order a (\w+) (\w+)", text_of(request["messages"][1])).groups()
    screen = pictures(request)[-1]
    for label in (drink.title(), size.title()):
        if point := find_word(screen, label, 22):
            click = tool_call("click", x=point[0], y=point[1])
            return completion(f"I will press the {label} button.", [click])
    return completion("The order is placed.")


def race_watcher(request):
    for frame in pictures(request):
        line = where_coloured(frame, "black").sum(axis=0).argmax()
        for colour in ("red", "green", "blue", "orange"):
            if where_coloured(frame, colour)[:, line:].sum() > 600:
                return completion(
                    f"The {colour} ball is first past the line. Final answer: {colour}"
                )
    return completion("No ball gets there. Final answer: none")
