"""Real JVMs that take turns."""

import functools
import random
from concurrent.futures import CancelledError

import pytest

from compilers.graal import plugin
from compilers.graal.turns import take_turns
from timing import process

SOURCE = """
import java.nio.file.*;
public class Caller {
    static int calls;
    public static void main(String[] words) throws Exception {
        if (++calls == Integer.parseInt(words[1])) Runtime.getRuntime().halt(3);
        Files.writeString(Path.of("order"), words[0], StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        int time = (calls == 10 ? 9999 : 100 << calls % 2) * Math.max(1, Integer.getInteger("improves", 0) - calls);
        Files.writeString(Path.of("times"), "first\\t" + time + "\\nsecond\\t7\\n");
    }
}
"""


@pytest.fixture
def launch(graal, build_cache, tmp_path):
    (tmp_path / "Caller.java").write_text(SOURCE)
    assert plugin.javac(graal, tmp_path / "Caller.java").ok
    java = [graal.java, *plugin.QUICK_JVM, *plugin.module_flags(plugin.plugin_jar(graal, build_cache)), "-cp", "."]

    def run(name, env, dies_at=0, flags=()):
        words = [
            "-Dforkwise.regions=times",
            *flags,
            "forkwise.Launcher",
            "12",
            f"steady-{name}",
            "Caller",
            name,
            str(dies_at),
        ]
        return process.run([*java, *words], cwd=tmp_path, env=env, timeout=120)

    return run


def test_jvms_warm_up_alone_and_then_alternate(launch, tmp_path):
    finished, unsteady = take_turns({name: functools.partial(launch, name) for name in "abc"}, random.Random(0))
    assert ([run.status for run in finished.values()], unsteady) == ([0, 0, 0], [])
    order = (tmp_path / "order").read_text()
    assert sorted(order[start : start + 8] for start in (0, 8, 16)) == ["a" * 8, "b" * 8, "c" * 8]
    rounds = [order[start : start + 3] for start in range(24, len(order), 3)]
    assert [sorted(turns) for turns in rounds] == [list("abc")] * 4
    assert len(set(rounds)) > 1


@pytest.mark.parametrize(("improves", "calls", "unsteady"), [(12, 27, []), (70, 93, ["b"])])
def test_all_jvms_warm_up_for_as_long_as_one_gets_faster(launch, tmp_path, improves, calls, unsteady):
    runs = {"a": functools.partial(launch, "a"), "b": functools.partial(launch, "b", flags=[f"-Dimproves={improves}"])}
    assert take_turns(runs, random.Random(0))[1] == unsteady
    order = (tmp_path / "order").read_text()
    assert order.count("a") == order.count("b") == calls
    assert ((tmp_path / "steady-a").read_text() == (tmp_path / "steady-b").read_text()) == (not unsteady)


def test_the_jvm_of_a_second_workload_warms_up_too(launch, tmp_path):
    def run(env):
        return launch("a", env), launch("b", env, flags=["-Dimproves=12"])

    assert take_turns({"both": run}, random.Random(0))[1] == []
    assert (tmp_path / "order").read_text() == "a" * 12 + "b" * 27


def test_a_jvm_that_dies_does_not_hold_up_the_others(launch):
    runs = {name: functools.partial(launch, name, dies_at=call) for name, call in {"a": 2, "b": 10, "c": 0}.items()}
    finished, _ = take_turns(runs, random.Random(0))
    assert {name: run.status for name, run in finished.items()} == {"a": 3, "b": 3, "c": 0}


def test_regions_are_summed_up_without_their_slowest_quarter(launch, tmp_path):
    assert launch("a", {}).ok
    # The timed calls wrote 200, 9999, 200 and 100.
    assert (tmp_path / "steady-a").read_text() == "first\t159\nsecond\t7\n"
    assert "regions 'order' needs lines of name" in launch("a", {}, flags=["-Dforkwise.regions=order"]).output


def test_an_interrupt_ends_the_jvms_that_wait(launch):
    class Interrupted(random.Random):
        def sample(self, names, count):
            if hasattr(self, "started"):
                raise KeyboardInterrupt
            self.started = True
            return names

    endings = []

    def run(env):
        try:
            launch("a", env)
        except CancelledError as error:
            endings.append(error)

    with pytest.raises(KeyboardInterrupt):
        take_turns({"a": run, "b": run}, Interrupted())
    assert len(endings) == 2
