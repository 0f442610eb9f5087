"""Traversals of directed graphs, each given as a mapping from a node to its successors."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)
Successors = dict[str, list[str]]


def group_successors(edges: Iterable[tuple[Node, Node]]) -> dict[Node, list[Node]]:
    """Return the targets of each source in `edges`, in their given order."""
    successors = defaultdict(list)
    for source, target in edges:
        successors[source].append(target)
    return successors


def find_reachable(
    successors: Mapping[Node, Iterable[Node]], starts: Iterable[Node], max_depth: int | None = None
) -> list[Node]:
    """Return `starts` and the nodes within `max_depth` edges of them, in breadth-first order."""
    depths = dict.fromkeys(starts, 0)
    queue = list(depths)
    for node in queue:
        if depths[node] == max_depth:
            continue
        for successor in successors.get(node, ()):
            if successor not in depths:
                depths[successor] = depths[node] + 1
                queue.append(successor)
    return queue


def find_strongly_connected_components(successors: Successors) -> Iterator[set[str]]:
    """Yield the components of `successors` that contain a cycle, by Kosaraju's algorithm."""
    predecessors: Successors = defaultdict(list)
    for source, targets in successors.items():
        for target in targets:
            predecessors[target].append(source)
    assigned: set[str] = set()
    for start in reversed(list_postorder(successors)):
        component = set()
        pending = [start]
        while pending:
            if (node := pending.pop()) not in assigned:
                assigned.add(node)
                component.add(node)
                pending += predecessors[node]
        if len(component) > 1 or (component and start in predecessors[start]):
            yield component


def list_postorder(successors: Successors) -> list[str]:
    """Return the nodes of `successors` in depth-first postorder."""
    order = []
    visited = set()
    stack = [(node, False) for node in successors]
    while stack:
        node, is_finished = stack.pop()
        if is_finished:
            order.append(node)
        elif node not in visited:
            visited.add(node)
            stack += [(node, True), *((successor, False) for successor in successors.get(node, ()))]
    return order


def find_shortest_cycle(successors: Successors, component: set[str], start: str) -> list[str]:
    """Return the nodes of the shortest cycle through `start` within `component`."""
    parents = {}
    queue = deque([start])
    while start not in parents:
        node = queue.popleft()
        for successor in successors[node]:
            if successor in component and successor not in parents:
                parents[successor] = node
                queue.append(successor)
    cycle = [parents[start]]
    while cycle[-1] != start:
        cycle.append(parents[cycle[-1]])
    return cycle[::-1]
