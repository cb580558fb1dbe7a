"""Evolves networks with NEAT. The same initial population, seed and fitnesses give the same generations."""

import copy
import graphlib
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import neat

from learning.inlining.networks import GRAPH, Network

LEAST_POPULATION = 4
_SETTINGS = Path(__file__).with_name("neat.ini")
_OUTPUT = 0
_USUAL_LINKS = 60


class Evolution:
    """The initial networks must have one shape. They and their mutants are the first generation."""

    def __init__(self, initial_population: Sequence[Network], size: int, seed: int) -> None:
        self._shape, self._state = initial_population[0], random.Random(seed).getstate()
        kinds = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        self.config = neat.Config(*kinds, str(_SETTINGS))
        self.config.pop_size, genes = size, self.config.genome_config
        genes.num_inputs = len(_as_nodes(self._shape)[0])
        genes.input_keys = [-1 - index for index in range(genes.num_inputs)]
        if self._shape["kind"] == GRAPH:
            # A GCN's shape is fixed, so there is no cycle to look for either.
            genes.conn_add_prob = genes.conn_delete_prob = genes.node_add_prob = genes.node_delete_prob = 0
            genes.feed_forward = False
        # A mutation changes about as many numbers of a large network as of a small one.
        links = sum(len(node["links"]) for node in _as_nodes(self._shape)[1])
        genes.weight_mutate_rate *= min(1, _USUAL_LINKS / max(links, 1))
        genes.bias_mutate_rate *= min(1, _USUAL_LINKS / max(links, 1)) ** 0.5
        with self._chance():
            self._population = neat.Population(self.config)
            self.genomes = self._population.population
            for index, genome in enumerate(self.genomes.values()):
                _fill(genome, initial_population[index % len(initial_population)], genes)
                # Two steps spread the first generation wider than the later ones.
                for _ in range(2 * (index >= len(initial_population))):
                    genome.mutate(genes)

    def networks(self) -> list[Network]:
        return [_network(genome, self._shape) for genome in self.genomes.values()]

    def advance(self, fitnesses: Sequence[float]) -> None:
        """Breed the next generation from the fitness of each of `networks`."""

        def assign(genomes: Sequence[tuple[int, Any]], _: object) -> None:
            for (_, genome), fitness in zip(genomes, fitnesses, strict=True):
                genome.fitness = fitness

        with self._chance():
            self._population.run(assign, 1)
        self.genomes = self._population.population

    @contextmanager
    def _chance(self) -> Iterator[None]:
        """neat-python draws from the global generator, which others use between generations."""
        theirs = random.getstate()
        random.setstate(self._state)
        try:
            yield
        finally:
            self._state = random.getstate()
            random.setstate(theirs)


def _as_nodes(network: Network) -> tuple[Sequence[Any], list[dict[str, Any]]]:
    """The inputs and nodes. A GCN's weights are those of a feed-forward network on one node's type."""
    if network["kind"] != GRAPH:
        return network["inputs"], network["nodes"]
    first = network["first"]
    hidden = [
        {"bias": bias, "links": [[source, row[column]] for source, row in enumerate(first)]}
        for column, bias in enumerate(network["first_bias"])
    ]
    links = [[len(first) + column, weight] for column, weight in enumerate(network["second"])]
    return first, [*hidden, {"bias": network["second_bias"], "links": links}]


def _fill(genome: Any, network: Network, genes: Any) -> None:
    inputs, nodes = _as_nodes(network)
    keys = [*genes.input_keys, *range(1, len(nodes)), _OUTPUT]
    for key, node in zip(keys[len(inputs) :], nodes, strict=True):
        genome.nodes[key] = genome.create_node(genes, key)
        genome.nodes[key].bias = node["bias"]
        for source, weight in node["links"]:
            genome.add_connection(genes, keys[source], key, weight, True)


def _network(genome: Any, shape: Network) -> Network:
    weights = {key: gene.weight for key, gene in sorted(genome.connections.items()) if gene.enabled}
    if shape["kind"] == GRAPH:
        hidden = range(1, 1 + len(shape["second"]))
        return {
            "kind": GRAPH,
            "first": [[weights[-1 - row, key] for key in hidden] for row in range(len(shape["first"]))],
            "first_bias": [genome.nodes[key].bias for key in hidden],
            "second": [weights[key, _OUTPUT] for key in hidden],
            "second_bias": genome.nodes[_OUTPUT].bias,
        }
    sources = {key: [source for source, target in weights if target == key] for key in sorted(genome.nodes)}
    order = [key for key in graphlib.TopologicalSorter(sources).static_order() if key > _OUTPUT] + [_OUTPUT]
    places = {key: place for place, key in enumerate([*(-1 - row for row in range(len(shape["inputs"]))), *order])}
    nodes = [
        {"bias": genome.nodes[key].bias, "links": sorted([places[at], weights[at, key]] for at in sources[key])}
        for key in order
    ]
    return copy.deepcopy(shape) | {"nodes": nodes}
