"""How the robots' abstract symbols were made: `python -m tests.support.glyphs` prints them.

Stored trials name the symbols in static/src/plugins/robot/symbols/abstract.ts, so that file is
never written again. A symbol is five strokes on a lattice of four by four points. A stroke is three
hexadecimal digits: the points where it starts, bends towards and ends.
"""

from functools import cache
from itertools import combinations, product
from random import Random

import numpy as np
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist

SETS, SET_SIZE, STROKES = 24, 24, 5
CANDIDATES, SHORTLIST = 16_000, 840
INK, COMPLEXITY, TOLERANCE = 0.148, 121, 0.03
MOST_LIKE_A_CHARACTER = 0.74
SIZE = 60
"""Pixels across a drawing, which shows the browser's grid of 24 with a margin of 3."""
LINE_WIDTH, CLEARANCE = 2.1, 3.6
POINTS = np.array([(2.25 + 6.5 * (n % 4), 2.25 + 6.5 * (n // 4)) for n in range(16)])
# Digits, Latin, Greek, Cyrillic, Hebrew and Arabic; then currencies, arrows and signs of all kinds.
CHARACTERS = [(0x21, 0x7E), (0x391, 0x3A1), (0x3A3, 0x3C9), (0x410, 0x44F), (0x5D0, 0x5EA)]
CHARACTERS += [(0x627, 0x63A), (0x641, 0x64A), (0x20A0, 0x20B5), (0x2190, 0x21B7), (0x2620, 0x266F)]

# Places in the shortlist of those that a language model, looking at contact sheets, took for a
# letter, a digit, a face, a figure, a thing, an arrow, or a religious or offensive sign.
WEEDED = """
0 1 3 5 9 13 18 26 34 43 47 48 55 57 60 70 73 77 78 80 81 82 87 90 94 95 105 112 114 115 119 124 127
131 134 139 146 147 160 161 162 163 169 178 187 189 191 196 200 204 211 212 213 217 218 219 222 225
228 229 230 237 247 249 251 254 255 257 264 270 271 273 276 277 279 280 281 287 292 307 308 314 321
327 328 329 333 334 343 344 347 349 350 353 355 356 357 358 359 360 362 363 368 373 375 382 386 388
389 390 396 397 401 402 403 409 410 415 418 426 432 436 437 442 444 451 453 455 460 472 481 487 489
492 494 495 496 497 498 507 514 515 520 522 526 534 540 542 552 556 558 560 561 563 565 571 575 580
586 587 592 596 597 602 604 608 609 611 615 618 624 625 626 629 630 636 639 645 648 650 664 669 672
675 684 685 694 696 700 705 706 709 710 713 719 720 722 728 731 735 741 742 744 750 756 761 763 767
769 771 772 774 778 779 781 785 789 792 803
"""


def ink_share(drawings):
    return drawings.mean(axis=(-2, -1))


def perimetric_complexity(drawings):
    """The perimeter squared, over the area of ink."""
    slopes = np.gradient(drawings, axis=(-2, -1))
    return np.hypot(*slopes).sum(axis=(-2, -1)) ** 2 / drawings.sum(axis=(-2, -1))


def glances(drawings):
    """Blurred, and scaled so that the product of two is the correlation of their pixels."""
    blurred = gaussian_filter(drawings, (0, 2, 2))
    small = blurred.reshape(-1, SIZE // 3, 3, SIZE // 3, 3).mean(axis=(2, 4))
    small -= small.mean(axis=(1, 2), keepdims=True)
    return small / np.linalg.norm(small, axis=(1, 2), keepdims=True)


def likeness(some, others, turning=True):
    """Of each pair of glances, at the quarter turn and mirroring that makes them most alike."""
    sides = (others, others[:, :, ::-1])
    views = [np.rot90(side, turns, (1, 2)) for side in sides for turns in range(4)]
    flat = some.reshape(len(some), -1)
    each = [flat @ view.reshape(len(others), -1).T for view in views[: 8 if turning else 1]]
    return np.max(each, axis=0)


def characters():
    """Drawings of known characters, each stretched to fill a symbol's square."""
    font, drawings = ImageFont.truetype(findfont("DejaVu Sans"), 96), []
    for first, last in CHARACTERS:
        for code in range(first, last + 1):
            image = Image.new("L", (200, 200))
            ImageDraw.Draw(image).text((40, 30), chr(code), 255, font)
            square = image.crop(image.getbbox()).resize((44, 44))
            drawings.append(np.pad(np.asarray(square, np.float32) / 255, (SIZE - 44) // 2))
    return np.array(drawings)


@cache
def _course(stroke):
    start, bend, end = (POINTS[int(digit, 16)] for digit in stroke)
    t = np.linspace(0, 1, 40)[:, None]
    return (1 - t) ** 2 * start + 2 * t * (1 - t) * bend + t**2 * end


@cache
def _drawn(stroke):
    centres = (np.arange(SIZE) + 0.5) * 30 / SIZE - 3
    pixels = np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2)
    inside = (LINE_WIDTH / 2 - cdist(pixels, _course(stroke)).min(axis=1)) * SIZE / 30
    return np.clip(inside + 0.5, 0, 1).reshape(SIZE, SIZE).astype(np.float32)


def drawing(strokes):
    return np.max([_drawn(stroke) for stroke in strokes], axis=0)


@cache
def _strokes_from(point):
    """Level, upright and diagonal lines, and curves that turn a right angle or make a hook."""
    lines, curves = [], []
    for bend, end in product(range(16), repeat=2):
        out, back = (POINTS[bend] - POINTS[point]) / 6.5, (POINTS[end] - POINTS[bend]) / 6.5
        x, y = abs(out + back)
        name = f"{point:x}{bend:x}{end:x}"
        if bend == point != end and (x * y == 0 or x == y < 3):
            lines.append(name)
        elif out.any() and back.any() and out @ back == 0 and max(x, y) < 3:
            curves.append(name)
    return lines, curves


@cache
def _clear_of(one, other):
    """Strokes meet only at their ends, and not at a narrow angle. So nothing is ever a cross."""
    courses = [_course(one), _course(other)]
    shared = {one[0], one[2]} & {other[0], other[2]}
    if len(shared) == 2:
        return np.linalg.norm(courses[0][20] - courses[1][20]) > 2 * CLEARANCE and (
            cdist(courses[0][10:30], courses[1][10:30]).min() > CLEARANCE
        )
    for point in shared:
        near = POINTS[int(point, 16)]
        courses = [each[np.linalg.norm(each - near, axis=1) > 4.8] for each in courses]
    return cdist(*courses).min() > CLEARANCE


def _grow(random):
    strokes, ends = [], [random.randrange(16)]
    for _ in range(40):
        stroke = random.choice(_strokes_from(random.choice(ends))[random.random() < 0.55])
        joined = [int(stroke[0], 16), int(stroke[2], 16)]
        is_free = all(ends[1:].count(point) < 3 for point in joined)
        if is_free and all(_clear_of(*sorted((stroke, other))) for other in strokes):
            strokes.append(stroke)
            ends += joined
        if len(strokes) == STROKES:
            ends = ends[1:]
            fills = np.ptp(POINTS[ends], axis=0).min() > 19
            branches = any(ends.count(point) == 3 for point in ends)
            curves = sum(stroke[0] != stroke[1] for stroke in strokes)
            return strokes if fills and branches and 2 <= curves <= 4 else None
    return None


def _candidates():
    random, found = Random("abstract symbols"), {}
    while len(found) < CANDIDATES:
        if strokes := _grow(random):
            drawn = drawing(strokes)
            if abs(ink_share(drawn) / INK - 1) > TOLERANCE:
                continue
            if abs(perimetric_complexity(drawn) / COMPLEXITY - 1) < TOLERANCE:
                found["".join(sorted(strokes))] = drawn
    return list(found), glances(np.array(list(found.values())))


def shortlist():
    """Each is the candidate that is least like any before it."""
    codes, seen = _candidates()
    nearest = np.where(
        likeness(seen, glances(characters())).max(axis=1) < MOST_LIKE_A_CHARACTER, -1.0, np.inf
    )
    chosen = []
    for _ in range(SHORTLIST):
        chosen.append(int(nearest.argmin()))
        nearest = np.maximum(nearest, likeness(seen, seen[chosen[-1:]])[:, 0])
    return [codes[n] for n in chosen], seen[chosen]


def in_sets(codes, seen):
    """Swaps symbols between sets for as long as that parts the most alike."""
    weeded = set(map(int, WEEDED.split()))
    kept = [n for n in range(len(codes)) if n not in weeded][: SETS * SET_SIZE]
    cost = np.exp(30 * likeness(seen[kept], seen[kept]).astype(float))
    np.fill_diagonal(cost, 0)
    home = np.arange(len(kept)) % SETS
    with_set = cost @ np.eye(SETS)[home]
    for _, (a, b) in product(range(6), combinations(range(len(kept)), 2)):
        now = with_set[a, home[a]] + with_set[b, home[b]]
        if (
            with_set[a, home[b]] + with_set[b, home[a]] - 2 * cost[a, b] < now
            and home[a] != home[b]
        ):
            with_set[:, home[a]] += cost[b] - cost[a]
            with_set[:, home[b]] += cost[a] - cost[b]
            home[[a, b]] = home[[b, a]]
    sets = [[codes[kept[n]] for n in np.flatnonzero(home == each)] for each in range(SETS)]
    return [Random(number).sample(each, SET_SIZE) for number, each in enumerate(sets)]


if __name__ == "__main__":
    for symbols in in_sets(*shortlist()):
        print(" ".join(symbols))
