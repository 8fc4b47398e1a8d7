"""cases.py FOLDER: generates images, and writes each with what Pillow or OpenCV makes of it.

FOLDER/cases.json lists the cases by group. Each names restride's call, and the files of its input and its answer.
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
import PIL
from PIL import Image

assert PIL.__version__.startswith("12."), f"the answers are Pillow 12's, and this is {PIL.__version__}"

FILTERS = ["nearest", "bilinear", "bicubic", "lanczos"]
OPENCV_FILTERS = {"bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}
# The width and height of an image, and then of its result.
SIZES = [
    ((97, 61), (31, 23)),
    ((23, 17), (64, 50)),
    ((90, 11), (20, 40)),
    ((64, 48), (32, 24)),
    ((40, 30), (40, 7)),
    ((40, 30), (9, 30)),
    ((33, 21), (33, 21)),
    ((1, 1), (5, 4)),
    ((1, 37), (6, 5)),
    ((211, 157), (1, 1)),
]
BOXES = [(10, 5, 80, 50), (3.25, 7.5, 20.75, 19.1), (0, 0, 31, 23), (66, 38, 97, 61), (40.3, 0, 40.9, 61)]

folder = Path(sys.argv[1])
random = np.random.default_rng(0)
groups = {}


def noise(width, height, is_opaque=True):
    """RGBA in which a third of the levels are 0 or 255, so that the sharp filters overshoot."""
    pixels = random.integers(-64, 320, (height, width, 4)).clip(0, 255).astype(np.uint8)
    if is_opaque:
        pixels[..., 3] = 255
    return pixels


def add(group, call, data, options, answer, tolerance=0):
    cases = groups.setdefault(group, [])
    stem = f"{list(groups).index(group)}-{len(cases)}"
    answer = np.asarray(answer)

    def saved(array, name):
        array.tofile(folder / name)
        return {"file": name, "shape": array.shape, "dtype": array.dtype.name}

    files = {"input": saved(data, f"{stem}.input"), "answer": saved(answer, f"{stem}.answer")}
    cases.append({"call": call, "options": options, "tolerance": tolerance, **files})


def add_image(group, pixels, size, answer, tolerance=0, **options):
    options = {"width": size[0], "height": size[1], "layout": "nhwc", "dtype": "uint8", **options}
    add(group, "fromImage", pixels, options, np.atleast_3d(answer)[None], tolerance)


def add_resize(group, data, size, answer, tolerance=0, **options):
    add(group, "resize", data, {"size": size[::-1], "axes": [0, 1], **options}, answer, tolerance)


def resized(data, size, name, box=None, mode=None):
    return Image.fromarray(data).convert(mode).resize(size, Image.Resampling[name.upper()], box)


def add_both_calls(group, image_size, size, name, **box):
    pixels = noise(*image_size)
    answer = resized(pixels, size, name, mode="RGB", **box)
    add_image(group, pixels, size, answer, resize=name, **box)
    add_resize(group, pixels[..., :3], size, answer, filter=name, **box)


def cropped(pixels, size, name, shortest_side):
    """The resize and the centre crop of transformers."""
    height, width = pixels.shape[:2]
    whole = [int(shortest_side * side / min(width, height)) for side in (width, height)]
    left, top = [(side - wanted) // 2 for side, wanted in zip(whole, size)]
    return resized(pixels, whole, name, mode="RGB").crop((left, top, left + size[0], top + size[1]))


def letterboxed(pixels, size, resize):
    """The geometry of Ultralytics."""
    height, width = pixels.shape[:2]
    ratio = min(size[0] / width, size[1] / height)
    inner = (round(width * ratio), round(height * ratio))
    result = Image.new("RGB", size, (114, 114, 114))
    corner = [(wanted - side) // 2 for side, wanted in zip(inner, size)]
    result.paste(Image.fromarray(np.asarray(resize(pixels[..., :3], inner))), corner)
    return result


def add_filter(name):
    for image_size, size in SIZES:
        add_both_calls(f"{name} gives Pillow's bytes", image_size, size, name)
        pixels = noise(*image_size)
        add_image("grey is Pillow's", pixels, size, resized(pixels, size, name, mode="L"), resize=name, channels="gray")
        pixels = noise(*image_size, is_opaque=False)
        add_image("alpha is Pillow's", pixels, size, resized(pixels, size, name), resize=name, channels="rgba")
        add_image("RGB ignores alpha", pixels, size, resized(pixels, size, name, mode="RGB"), resize=name)
    for box in BOXES:
        add_both_calls("a box is Pillow's", (97, 61), (31, 23), name, box=box)
    # Pillow runs the vertical pass first where it shrinks an image more than 100 times as tall as it is wide.
    for image_size, size in [((5, 500), (3, 40)), ((5, 501), (3, 40)), ((5, 501), (3, 600)), ((3, 9000), (7, 50))]:
        add_both_calls("very tall images are Pillow's", image_size, size, name)
        add_both_calls("very wide images are Pillow's", image_size[::-1], size[::-1], name)
    for image_size, size, box in [(*sizes, {}) for sizes in SIZES] + [(*SIZES[0], {"box": box}) for box in BOXES]:
        levels = random.random(image_size[::-1], np.float32)
        answer = resized(levels, size, name, **box)
        add_resize("floats are within 2e-5 of Pillow's", levels, size, answer, 2e-5, filter=name, **box)


def add_crops():
    for image_size, size, shortest_side in [
        ((741, 500), (224, 224), None),
        ((75, 133), (32, 32), None),
        ((640, 480), (224, 224), 256),
        ((50, 91), (24, 20), 37),
        ((19, 13), (32, 32), 36),
        ((80, 50), (32, 32), 27),
    ]:
        pixels = noise(*image_size)
        side = {"shortestSide": shortest_side} if shortest_side else {}
        answer = cropped(pixels, size, "bicubic", shortest_side or size[0])
        add_image("a crop is transformers'", pixels, size, answer, resize="bicubic", fit="crop", **side)

        mean, std = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
        planes = ((np.asarray(answer) / 255 - mean) / std).transpose(2, 0, 1)[None].astype(np.float32)
        options = {"width": size[0], "height": size[1], "resize": "bicubic", "fit": "crop", "mean": mean, "std": std}
        add("bytes are normalised after the resize", "fromImage", pixels, options | side, planes, 1e-5)


def add_letterboxes():
    # The last two have a side of 12.5 and of 13.5, which round to even.
    for image_size in [(97, 61), (45, 130), (13, 9), (64, 25), (27, 64)]:
        pixels, size, options = noise(*image_size), (32, 32), {"fit": "letterbox", "fill": 114}
        answer = letterboxed(pixels, size, lambda rgb, inner: resized(rgb, inner, "bilinear"))
        add_image("a letterbox holds Pillow's bytes", pixels, size, answer, **options)
        answer = letterboxed(pixels, size, cv2.resize)
        add_image("a letterbox is Ultralytics'", pixels, size, answer, 1, antialias=False, **options)


def add_without_antialiasing():
    group = "without antialiasing, bytes are within 1 of OpenCV's"
    for name, flag in OPENCV_FILTERS.items():
        for image_size, size in SIZES:
            pixels = noise(*image_size)
            answer = cv2.resize(pixels[..., :3], size, interpolation=flag)
            add_image(group, pixels, size, answer, 1, resize=name, antialias=False)
            add_resize(group, pixels[..., :3], size, answer, 1, filter=name, antialias=False)


for name in FILTERS:
    add_filter(name)
add_crops()
add_letterboxes()
add_without_antialiasing()
(folder / "cases.json").write_text(json.dumps(groups))
