"""`ritornello jam`."""

import signal
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Option

import ritornello as rt
from ritornello.cli import options
from ritornello.cli.console import count_of, print_table, say, showing_progress, tell
from ritornello.cli.outputs import check_target
from ritornello.extras import require
from ritornello.options import Answering
lazy from ritornello import duet
lazy from ritornello.jam import Jam, Turn, connected, port_names
lazy from ritornello.models.options import fresh_seed

_PORT = "A port that --list shows, or a part of its name. [default: a new virtual port]"
_SEEDS_PER_TURN = 10


def jam(
    source: Annotated[str | None, Option("--input", metavar="PORT", help=_PORT)] = None,
    target: Annotated[str | None, Option("--output", metavar="PORT", help=_PORT)] = None,
    list_ports: Annotated[bool, Option("--list", help="Show the MIDI ports.")] = False,
    channel: Annotated[int, Option(metavar="N", min=1, max=16, help="Of the answers.")] = 1,
    pause: Annotated[
        float | None,
        Option(metavar="S", min=0.2, max=10, help="The silence that ends a phrase. [default: 0.9]"),
    ] = None,
    *,
    manner: Answering,
    model: options.ModelFile = None,
    record: Annotated[
        Path | None, Option(metavar="FILE", help="Keep both parts in this .mid at the end.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Play call and response on a MIDI keyboard.

    Play a phrase and pause, and the model answers. Ctrl-C ends the duet.
    """
    require("jam")
    if list_ports:
        inputs, outputs = port_names()
        rows = [("input", name) for name in inputs] + [("output", name) for name in outputs]
        print_table(rows or [("There are no MIDI ports.",)])
        return
    if record:
        check_target(record, force=force, inputs=[model], endings=(".mid", ".midi"))
    seed = manner.setdefault("seed", fresh_seed()) or 0
    partner = rt.load(model)
    with showing_progress() as progress:
        duet.rehearse(partner, manner, progress)

    seeds = count(seed, _SEEDS_PER_TURN)
    turn_seed = next(seeds)

    def on_turn(turn: Turn) -> None:
        nonlocal turn_seed
        turn_seed = next(seeds)
        say(f"Heard {count_of(turn.heard, 'note')}; answering with {turn.answered}.")

    session = Jam(
        lambda phrase, progress: duet.answer(
            partner, phrase, manner, seed=turn_seed, progress=progress
        ),
        pause=pause or duet.PAUSE_SECONDS,
        channel=channel - 1,
    )
    usual = signal.signal(signal.SIGTERM, lambda *_: session.stop())
    try:
        with connected(session, source, target) as (heard, played), suppress(KeyboardInterrupt):
            tell(f'Listening on "{heard.name}" and answering on "{played.name}", seed {seed}.')
            tell("Play a phrase, then pause. Ctrl-C ends the duet.")
            session.run(played.send, on_turn)
    finally:
        signal.signal(signal.SIGTERM, usual)
        if record and session.yours:
            hints = manner.get("tempo"), manner.get("meter")
            rt.write(duet.duet_to_piece(session.yours, session.answers, *hints), record, force=True)
            say(f"Wrote {record}")
