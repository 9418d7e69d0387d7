"""The order in which measures are played: repeats, endings, da capo, dal segno and coda."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

from ritornello.music.bars import EPSILON
from ritornello.scores.written import Measure, Score, check_size

_Signs = defaultdict[str, list[int]]


def playing_order(score: Score) -> list[int]:
    """The index of each measure as it is played."""
    _lengthen_endings(score.measures)
    order: list[int] = []
    played: dict[range, list[int]] = {}
    for span in score.order or [range(len(score.measures))]:
        if span not in played:
            # A stated order is whole: a "D.C." beside it only says the same again.
            measures = score.measures[span.start : span.stop]
            signs = _Signs(list) if score.order else _find_signs(measures)
            played[span] = _follow_jumps(measures, signs)
        order += [span.start + index for index in played[span]]
        check_size(len(order))
    return order


def _find_signs(measures: Sequence[Measure]) -> _Signs:
    """For each sign, the bar lines at which it acts; line `i` comes before measure `i`."""
    lines: defaultdict[str, set[int]] = defaultdict(set)
    for index, measure in enumerate(measures):
        signs = {mark.value: mark.offset for mark in measure.marks if mark.kind == "sign"}
        if "to coda" in signs:
            signs.pop("coda", None)
        for sign, offset in signs.items():
            # A coda sign stands for both "leave here" and "go on here".
            last = measure.length - EPSILON
            latest = {"segno": last, "trio": last, "coda": EPSILON}.get(sign, -1)
            lines[sign].add(index + (offset > latest))
    lines["fine"] = lines["fine"] or lines["trio"] - {0}  # a minuet ends where its trio begins
    lines["movement"] = {0} | {i for i, measure in enumerate(measures) if measure.begins_movement}
    return _Signs(list, {sign: sorted(found) for sign, found in lines.items()})


def _follow_jumps(measures: Sequence[Measure], signs: _Signs) -> list[int]:
    """After a jump, repeats are not taken, and the last ending is."""
    order, once, returning = _follow_repeats(measures, signs)
    jumps = {*signs["da capo"], *signs["dal segno"]} - returning
    if not jumps:
        return order
    last = {index: place for place, index in enumerate(order)}
    first = {index: place for place, index in reversed(list(enumerate(order)))}
    exits = sorted(signs["to coda"] + signs["coda"])
    played: list[int] = []
    place = earlier = 0
    while place < len(order):
        played.append(order[place])
        line, is_last = order[place] + 1, last[order[place]] == place
        place += 1
        if not is_last or line not in jumps:
            continue
        # A trio may look like a new movement, but the Fine shows where its minuet is.
        inside = (_between(signs["fine"], earlier, line) or [line])[-1]
        start, earlier = _between(signs["movement"], -1, inside - 1)[-1], line
        segnos = _between(signs["segno"], -1, line - 1)
        if segnos and _between(signs["dal segno"], line - 1, line):
            start = segnos[-1]
        fine, leave = _between(signs["fine"], start, line), _between(exits, start, line - 1)
        # With no sign of its own, a coda is what follows the jump.
        stop = (leave if leave and line < len(measures) else fine or [line])[0]
        played += once[bisect_left(once, start) : bisect_left(once, stop)]
        check_size(len(played))
        if leave and (coda := _between(signs["coda"], line - 1, len(measures))):
            place = max(place, first.get(coda[0], place))
    return played


def _between(lines: list[int], after: int, until: int) -> list[int]:
    """The first and the last of the lines in this span."""
    low, high = bisect_right(lines, after), bisect_right(lines, until)
    return [lines[low], lines[high - 1]] if low < high else []


def _follow_repeats(
    measures: Sequence[Measure], signs: _Signs
) -> tuple[list[int], list[int], set[int]]:
    """The order with every repeat, the order with none, and the lines in endings that go back."""
    order: list[int] = []
    once: list[int] = []
    returning: set[int] = set()
    exits, segnos = {*signs["fine"], *signs["to coda"]}, set(signs["segno"])
    opened: list[int] = []  # places in `order`
    floor = section = 0  # the places after the last repeat, and after the last double bar
    index = segno = 0
    while index < len(measures):
        measure = measures[index]
        if measure.begins_movement:
            opened, floor, section = [], len(order), len(order)
        if measure.opens:
            opened.append(len(order))
        segno = len(order) if index in segnos else segno
        endings = _endings_from(measures, index)
        if not endings:
            order.append(index)
            once.append(index)
        if endings or measure.closes:
            closing = measures[endings[0][-1]] if endings else measure
            if not opened and not closing.closes and segno > floor:  # its "D.S." is its repeat
                opened.append(segno)
            turns = _turns(measures, endings) if endings else [[]] * measure.closes
            if len(turns) > 1 or closing.closes:
                start = (
                    opened.pop() if opened else _unmarked(measures, order, floor, section, closing)
                )
            else:
                start = len(order)
            body = order[start:]
            del order[start:]
            for ending in turns:
                order += body + ending
                check_size(len(order))
            floor = section = len(order)
            if endings:
                once += next((e for e in endings if any(i + 1 in exits for i in e)), turns[-1])
                returning |= {i + 1 for ending in turns[:-1] if ending != turns[-1] for i in ending}
                if len(endings) > 1 and measures[endings[-1][0]].opens:  # and opens the next repeat
                    opened.append(len(order) - len(endings[-1]))
        elif measure.double:
            section = len(order)
        index = endings[-1][-1] + 1 if endings else index + 1
    return order, once, returning


def _lengthen_endings(measures: Sequence[Measure]) -> None:
    """A bracket is often drawn over one measure, though its ending runs on to the repeat sign."""
    bracket = None
    for index, (measure, following) in enumerate(pairwise(measures)):
        bracket = index if measure.ending else None if measure.opens else bracket
        if measure.closes:
            if bracket is not None and following.ending and 1 not in following.ending:
                for inside in measures[bracket : index + 1]:
                    inside.ending = measures[bracket].ending
            bracket = None


def _endings_from(measures: Sequence[Measure], index: int) -> list[list[int]]:
    """The measures of each of the endings that follow one another from here."""
    stop = index
    while stop < len(measures) and (ending := measures[stop].ending):
        if stop > index and 1 in ending and ending != measures[stop - 1].ending:
            break
        stop += 1
    return [list(run) for _, run in groupby(range(index, stop), lambda i: measures[i].ending)]


def _turns(measures: Sequence[Measure], endings: list[list[int]]) -> list[list[int]]:
    """The ending of each turn. An ending that fits no turn is played after the last."""
    of_turn: dict[int, list[int]] = {}
    spare: list[int] = []
    for ending in endings:
        turns = measures[ending[0]].ending - of_turn.keys()
        of_turn |= dict.fromkeys(turns, ending)
        spare += [] if turns else ending
    played = [of_turn[turn] for turn in sorted(of_turn)]
    if len(endings) == 1:
        return [*played, []] if measures[endings[0][-1]].closes else played
    return [*played[:-1], played[-1] + spare]


def _unmarked(
    measures: Sequence[Measure], order: list[int], floor: int, section: int, closing: Measure
) -> int:
    """Where a repeat with no opening sign begins: with the upbeat or not, as makes whole bars."""

    def short(place: int) -> float:
        measure = measures[order[place]] if floor <= place < len(order) else Measure()
        return measure.length if measure.length < measure.full - EPSILON else 0.0

    missing = closing.full - closing.length
    if missing < EPSILON:
        is_upbeat = short(section) and not short(section + 1) and section + 1 < len(order)
        return section + bool(is_upbeat)
    return section - (not short(section) and abs(short(section - 1) - missing) < EPSILON)
