"""Making the sound that the plans of its channels ask for, a stretch at a time."""

from collections.abc import Iterator

from voxtract.arrays import Floats
from voxtract.editing.plan import Plan
from voxtract.engine.blocks import Block, blocks
from voxtract.engine.workers import Workers
from voxtract.resynthesis.spool import Spool
from voxtract.resynthesis.stops import passed_over
from voxtract.sound import Recording
from voxtract.vocoder.rendering import pieces_of

_MOST_LISTED = 8


def render(recording: Recording, plans: dict[int, Plan], spool: Spool, workers: Workers) -> Spool:
    """Fill `spool` with each channel by its plan."""
    rate, timing = recording.rate, next(iter(plans.values())).timing
    total = max(round(timing.duration * rate), 1)

    def stretches() -> Iterator[tuple[Block, int, int]]:
        for block in blocks(recording, list(plans), 0, recording.duration):
            start, stop = (round(float(timing.forward(time)) * rate) for time in (block.start, block.end))
            yield from ((block, *span) for span in pieces_of(start, total if block.last else stop, rate))

    def make(stretch: tuple[Block, int, int]) -> tuple[int, Floats, Floats | float]:
        (block, start, stop), plan = stretch, plans[stretch[0].channel]
        return block.channel, plan.stretch(block.samples, block.origin * rate, start, stop), plan.share(start, stop)

    spool.shares = {channel: plan.share for channel, plan in plans.items()}
    spool.notes = tuple(f"{spool.name}: {each}" for each in _left_as_it_was(list(plans.values())))
    for channel, samples, share in workers.map(make, stretches()):
        spool.add(channel, samples, share)
        workers.advance(0.5 * len(samples) / (total * len(plans)))
    return spool


def _left_as_it_was(plans: list[Plan]) -> Iterator[str]:
    """What was asked for and will not be heard."""
    of_voice = [plan for plan in plans if plan.changes.of_voice]
    if of_voice and not any(plan.has_voice for plan in of_voice):
        yield "no voice was found in the part to be changed, so its pitch and voice stay."
    plan = next((plan for plan in plans if plan.changes.vot is not None), None)
    if plan and len(starts := passed_over(plan.measured.stops, plan.spans)):
        times = ", ".join(f"{each:.2f} s" for each in starts[:_MOST_LISTED]) + ", ..." * (len(starts) > _MOST_LISTED)
        yield f"no stop is released into a vowel in {len(starts)} of the intervals, which stay as they were: {times}"
