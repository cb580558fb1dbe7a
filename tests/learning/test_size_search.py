from collections import Counter

from learning.inlining.size_search import Call, Sized, SizeSearch


def searched(edges, size_of):
    """`size_of` gives each function's size from the set of inlined calls. Also gives the answers of every build."""
    builds = []

    def build(answers):
        builds.append(answers)
        inlined = {edge for edge in edges if answers.get(" ".join(edge), answers.get(edge[1], False))}
        sizes = Counter(size_of(inlined))
        return Sized(sizes.total(), sizes, [Call(*edge, edge in inlined, 0, 0) for edge in edges])

    search = SizeSearch(build, seed=0)
    while search.advance():
        assert len(builds) < 100
    return search, builds


def test_changes_to_different_functions_share_a_build_and_only_those_that_save_stay():
    saving = {("one", "a"): 5, ("two", "b"): -3, ("three", "c"): 2}
    search, builds = searched(
        saving, lambda done: {edge[0]: 50 - gain * (edge in done) for edge, gain in saving.items()}
    )
    assert builds[1] == {"a": True, "b": True, "c": True}
    assert (search.best, search.first - search.smallest) == ({"a": True, "c": True}, 7)
    assert search.lessons["b"][1] == -3


def test_two_decisions_that_save_only_together_are_found():
    search, _ = searched([("outer", "inner"), ("inner", "leaf")], lambda done: {"outer": [50, 55, 30][len(done)]})
    assert search.best == {"inner": True, "leaf": True}


def test_one_caller_can_inline_what_another_must_not():
    edges = [("constant", "f"), ("general", "f")]
    search, _ = searched(
        edges, lambda done: {"constant": 50 - 9 * (edges[0] in done), "general": 50 + 30 * (edges[1] in done)}
    )
    assert search.best == {"constant f": True}


def test_a_saving_that_the_whole_build_does_not_show_is_given_up():
    search, _ = searched([("one", "a")], lambda done: {"one": 50 - 5 * len(done), "elsewhere": 9 * len(done)})
    assert (search.best, search.smallest) == ({}, 50)
