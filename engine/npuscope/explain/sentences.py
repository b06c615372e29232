"""What advice says. It is worked out, exported and saved in English, and `retold` where it is shown."""

import re
from collections.abc import Iterable
from enum import Enum
from functools import reduce
from string import Formatter

from npuscope.support.translation import marked, tr

_LONGEST = 450
"""Characters that are retold. A saved run may hold any text."""
_MOST_SENTENCES = 4
_FIGURE = r"[\d,.]+(?: \w+)?"
_NAMES = {"kind": r"\w+", "pipe": r"\w+", "event": r"\w+", "knob": r"\S+", "value": ".+", "line": r"\S+"}
_NAMES |= {"memory": r"\w+", "share": r"(?:< )?[\d.]+(?: %)?"}
_WORDED = ("times", "tiles", "queues", "narrower", "first", "others", "tensors", "places")
"""The fields that may hold a `Part`. Any that is neither here nor in _NAMES is a figure."""


class _Template(Enum):
    def __call__(self, **fields: object) -> str:
        return str(self.value).format(**fields)

    def retell(self, text: str) -> str | None:
        """None if `text` was not made from this template."""
        pattern = "".join(
            re.escape(words) + (f"(?P<{name}>{_pattern(name)})" if name else "")
            for words, name, _, _ in Formatter().parse(self.value)
        )
        if (found := re.fullmatch(pattern, text)) is None:
            return None
        fields = {name: retold_part(x) if name in _WORDED else x for name, x in found.groupdict().items()}
        parts = Formatter().parse(tr(self.value))
        return "".join(words + (fields[name] if name else "") for words, name, _, _ in parts)


class Evidence(_Template):
    SMALL_COPIES = marked(
        "{count:,} copies move {size} each on average, and bandwidth peaks from about 16 KiB."
    )
    MISALIGNED = marked("{count:,} of {total:,} copies start off a {unit}-byte boundary of global memory.")
    RAGGED = marked("{count:,} bursts, some of only {least:,} bytes, are not multiples of {unit} bytes.")
    PARTIAL_BLOCKS = marked(
        "{count:,} stores start or end inside a 32-byte block, whose other bytes must be read and merged."
    )
    SCATTERED = marked("{count:,} bursts each write {size} of a 512-byte line, with gaps between them.")
    COLD_START = marked(
        "Inside a model, {cores} cores spend {time} fetching the kernel before its first instruction."
    )
    COPY_LOOP = marked("Up to {count:,} copies of equal length follow one another at a constant step.")
    SHARED_LINES = marked(
        "Up to {count:,} cores copy the same addresses in the same order, and so take turns."
    )
    BEYOND_L2 = marked(
        "The tensors take {size} and L2 holds {room}, so data that is read once pushes other lines out."
    )
    ROUND_TRIP = marked("{count:,} loads, of {time} a core, read back what the same core has stored.")
    PASS_THROUGH = marked("The only vector work is {count:,} copies from UB to UB.")
    BODY_AND_TAIL = marked("{count:,} times, one operation is issued as a full-mask body and then a tail.")
    REPEATED_MASK = marked("{count} calls set the very mask that the call before them had set.")
    LARGE_REDUCTION = marked(
        "{count:,} reductions run over up to {most:,} elements, and a reduction's repeat costs several times "
        "an Add's."
    )
    BANK_CONFLICT = marked(
        "{count} calls lose up to {cycles:,.0f} cycles each, because their operands fall in the same UB bank "
        "groups."
    )
    UNALIGNED_SET_UP = marked("LoadUnAlignPre runs on every pass of a loop that reads contiguous data.")
    SINGLE_BUFFER = marked("Each tile waits for the one buffer of {queues}, and another {size} fits in UB.")
    LATE_LOADS = marked("A tile of {tensors} is loaded only when it is needed, at {places}.")
    ONE_RESULT = marked("Each result in {queues} waits for the store of the one before it.")
    SPARE_FLAGS = marked("The queues then stand in for the flags at {places}.")
    THROUGH_L2 = marked("Without CACHE_MODE_DISABLE it would take {time}.")
    SOUND_AND_FITS = marked("The checker finds no race after the change, which takes {size} more of UB.")
    SOUND_IF_CUT = marked(
        "The checker finds no race after the change, which takes {size} more of UB: that fits once the "
        "buffers are cut to the {used} that they use."
    )
    OF_TENSORS = marked("The copies are of {tensors}.")
    ON_BUFFERS = marked("The calls work on {queues}.")
    NEEDLESS_BARRIER = marked("This {kind} is issued {times}, and the checker finds no race without it.")
    WIDE_BARRIER = marked(
        "This {kind} is issued {times}, and stops every pipe. The checker finds no race with {narrower}."
    )
    IDLE_CORES_FOR = marked("The launch uses {used} of {cores} vector cores for {time}.")
    IDLE_CORES = marked("The launch uses {used} of {cores} vector cores.")
    UNEVEN_CORES = marked(
        "Core {core} runs {tiles} in {time}; the mean core runs {mean:,.1f} in {mean_time}."
    )
    IDLE_CUBES_FOR = marked("The launch uses {used} of {cores} Cube cores for {time}.")
    IDLE_CUBES = marked("The launch uses {used} of {cores} Cube cores.")
    UNEVEN_CUBES = marked(
        "Cube {core} runs {tiles} in {time}; the mean core runs {mean:,.1f} in {mean_time}."
    )
    ONE_PLACE = marked(
        "Each tile waits for the one before it to leave {memory}, and another {size} fits there."
    )
    WAITS_FOR_FIXPIPE = marked("The Cube stands for {time} a core while Fixpipe empties L0C.")
    RAGGED_TILES = marked("{count:,} Mmads, such as {m} × {k} × {n}, fill only {share} of their fractals.")
    SMALL_TILES = marked(
        "Results of {m} × {n} leave most of L0C empty, and each byte of {tensors} is loaded {loads} times: "
        "twice as often as with results twice as high and wide."
    )
    TAKING_TURNS = marked(
        "The two kinds of core take turns: a Cube core idles for {time} until its vector cores are done, "
        "and they for {other_time} until it is."
    )
    MEAN_RESULT = marked("An Mmad makes {count} results on average.")
    TOO_MANY_CORES = marked("{cores} cores share only {time}, and each has to be started.")
    MEAN_COPY = marked("A copy moves {size} on average.")
    LAUNCH_SAVING = marked(
        "The output is the same, and the critical path's time on launching falls from {before} to {after}."
    )
    PIPE_SAVING = marked(
        "The output is the same, and the critical path's time on {pipe} falls from {before} to {after}."
    )


class Fix(_Template):
    LARGER_TILES = marked("Use larger tiles")
    SMALLER_TILES = marked("Use smaller tiles")
    ALIGN = marked("Align each core's share and each tile to {unit} bytes")
    ONE_BURST = marked("Lay the rows out so that a copy is one long burst")
    WHOLE_BLOCKS = marked("Gather results in UB, and store whole blocks of 32 bytes")
    WHOLE_LINES = marked("Tile along the contiguous axis, so that each burst writes whole lines")
    FUSE = marked("Fuse it into the kernel before it")
    ONE_COPY = marked("Make them one copy, with a block count and strides")
    STAGGER = marked("Start each core at a different tile")
    BYPASS_L2 = marked("Read it with CACHE_MODE_DISABLE")
    KEEP_IN_UB = marked("Keep the intermediate result in UB")
    BIND_QUEUES = marked("Copy straight through with TQueBind<VECIN, VECOUT>")
    COUNT_FORM = marked("Use the call's count form")
    KEEP_MASK = marked("Set the mask once, and pass isSetMask=false")
    FOLD = marked("Fold by halves down to 256 bytes, then reduce once")
    MOVE_SOURCE = marked("Move the second source by {size} bytes, or make the block stride odd")
    HOIST = marked("Move it above the loop")
    TWO_BUFFERS = marked("Give each queue two buffers")
    PREFETCH = marked("Load {tensors} a tile ahead, each through a queue of two buffers")
    PREFETCH_AND_DOUBLE = marked(
        "Load {tensors} a tile ahead, each through a queue of two buffers, and double-buffer {queues}"
    )
    PREFETCH_PAST_L2 = marked(
        "Load {tensors} a tile ahead with CACHE_MODE_DISABLE, each through a queue of two buffers"
    )
    PREFETCH_PAST_L2_AND_DOUBLE = marked(
        "Load {tensors} a tile ahead with CACHE_MODE_DISABLE, each through a queue of two buffers, and "
        "double-buffer {queues}"
    )
    MORE_BUFFERS = marked("Give each queue more buffers")
    REMOVE_BARRIER = marked("Remove the barrier")
    NARROW_BARRIER = marked("Replace the barrier with {narrower}")
    SECOND_BUFFER = marked("Alternate between two buffers in {memory}")
    UNIT_FLAG = marked("Hand L0C over with unitFlag, in place of flags")
    WHOLE_FRACTALS = marked("Make each tile's sides multiples of 16, or join small products into one")
    LARGER_RESULTS = marked("Make the tiles of the result larger")
    WORK_AHEAD = marked("Let the Cube core work a tile further ahead, through one more buffer between them")
    MORE_CORES = marked("Use more cores")
    FEWER_CORES = marked("Use fewer cores")
    SPREAD_TILES = marked("Spread the remaining tiles over all cores")
    SET = marked("Set {knob} to {value}")


class Part(_Template):
    """What fills a field with words."""

    AND = marked("{first} and {others}")
    COMMA = marked("{first}, {others}")
    QUEUE = marked("the queue of line {line}")
    LINE = marked("line {line}")
    MORE = marked("{number:,} more")
    FLAG = marked("flag {event}")
    ONE_TIME = marked("1 time")
    TIMES = marked("{number:,} times")
    ONE_TILE = marked("1 tile")
    TILES = marked("{number:,} tiles")


def retold(text: str) -> str:
    """Evidence or a fix in the reader's language. Words that npuscope does not know stay as they are."""
    if told := _retold(text, (*Evidence, *Fix)):
        return told
    parts = [
        _retold(each, tuple(Evidence)) or "" for each in re.split(r"(?<=\.) ", text, maxsplit=_MOST_SENTENCES)
    ]
    return (
        reduce(lambda one, another: tr("{one} {another}", one=one, another=another), parts)
        if all(parts)
        else text
    )


def joined(names: Iterable[str], most: int = 4) -> str:
    """Such as `a, b and c`, without repeats. Those after the first `most` are only counted."""
    every = list(dict.fromkeys(names))
    *others, last = every if len(every) <= most + 1 else [*every[:most], Part.MORE(number=len(every) - most)]
    return Part.AND(first=", ".join(others), others=last) if others else last


def retold_part(text: str) -> str:
    return _retold(text, tuple(Part)) or text


def _retold(text: str, templates: tuple[_Template, ...]) -> str | None:
    if len(text) > _LONGEST:
        return None
    return next(filter(None, (each.retell(text) for each in templates)), None)


def _pattern(field: str) -> str:
    return r"(?:(?!\. ).)+?" if field in _WORDED else _NAMES.get(field, _FIGURE)
