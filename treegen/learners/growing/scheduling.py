"""The order in which a tree's nodes are grown, and on which threads."""

import heapq
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import count
from typing import NamedTuple

from treegen.jit.threads import pool, thread_count
from treegen.learners.growing.assembly import Piece
from treegen.learners.kernels.state import Entries, Table
from treegen.model.tree import LEAF

HANDED_OVER = 256  # fewer rows than this are quicker to grow than to pass to another thread
MOST_OF_THE_WORK = 0.7


class Task(NamedTuple):
    """A node to grow from."""

    table: Table
    entries: Entries
    depth: int
    seed: int

    @property
    def size(self) -> int:
        return len(self.entries.rows)


Result = tuple[Piece, list[tuple[int, Task]]]  # a piece, and its nodes that are still to be grown
Step = Callable[[Task], Result]
Job = tuple[Piece, int, Task]  # a task, and the node of a piece that its result stands in for


def _work_on(job: Job, step: Step, least: float) -> list[Job]:
    """Do a job and all that follow from it, but return those with `least` rows or more."""
    own, large = [job], list[Job]()
    while own:
        parent, node, task = own.pop()
        parent.sequels[node], further = step(task)
        for pair in further:
            (large if pair[1].size >= least else own).append((parent.sequels[node], *pair))
    return large


def grow_alone(job: Job, step: Step) -> None:
    _work_on(job, step, float("inf"))


def grow_on_threads(job: Job, step: Step, team_step: Step) -> Iterator[int]:
    """Largest node first. One that holds most of the rows left is given to `team_step`.

    Now and then it yields the number of rows in nodes that are still to be grown.
    """
    waiting: list[tuple[int, int, Job]] = []
    running: dict[Future[list[Job]], int] = {}
    fresh, turns, rows_left = [job], count(), 0
    while fresh or waiting or running:
        for job in fresh:
            heapq.heappush(waiting, (-job[2].size, next(turns), job))
            rows_left += job[2].size
        fresh = []
        if waiting and -waiting[0][0] > MOST_OF_THE_WORK * rows_left:
            job = heapq.heappop(waiting)[2]
            fresh = _work_on(job, team_step, HANDED_OVER)
            rows_left -= job[2].size
            continue
        while waiting and len(running) <= thread_count():
            job = heapq.heappop(waiting)[2]
            running[pool().submit(_work_on, job, step, HANDED_OVER)] = job[2].size
        for done in wait(running, return_when=FIRST_COMPLETED).done:
            rows_left -= running.pop(done)
            fresh += done.result()
        yield rows_left + sum(task.size for _, _, task in fresh)


def grow_best_first(task: Task, split_once: Step, max_leaves: int) -> Piece:
    """Make the split that gains most, of all leaves, for as long as there is room."""
    offers: list[tuple[float, int, Result]] = []
    turns = count()

    def offer(task: Task) -> Piece:
        piece, further = split_once(task)
        if further:
            heapq.heappush(offers, (-piece.nodes.gain[0], next(turns), (piece, further)))
        return piece

    root, n_leaves = offer(task), 1
    while offers:
        piece, further = heapq.heappop(offers)[2]
        if n_leaves + len(further) - 1 <= max_leaves:
            n_leaves += len(further) - 1
            piece.sequels = {node: offer(task) for node, task in further}
        else:
            piece.nodes.feature[:] = LEAF
    return root
