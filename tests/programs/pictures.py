"""Small pictures of noise, the same for the same seed."""

import base64
import io
import random

from PIL import Image


def picture(seed, kind="PNG"):
    noise = Image.frombytes("RGB", (24, 16), random.Random(seed).randbytes(24 * 16 * 3))
    noise.save(file := io.BytesIO(), kind)
    return file.getvalue()


def encoded(seed, kind="PNG"):
    return base64.b64encode(picture(seed, kind)).decode()
