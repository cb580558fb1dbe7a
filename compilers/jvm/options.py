"""The choices of `forkwise tune` for the JVM. None lowers the largest heap, or changes what a program means."""

import re
from collections.abc import Collection, Mapping, Sequence

from compilers.jvm.toolchain import Jdk, listed
from compilers.options import Option, Setting, numbered, open_options, with_flags

COLLECTOR, SHARING, JIT = "collector", "sharing", "jit"
_COLLECTORS = {"serial": "Serial", "parallel": "Parallel", "g1": "G1", "z": "Z", "shenandoah": "Shenandoah"}
_PAUSES = (
    "the program stands still for the whole of each collection, which takes long in a large heap, and no object can"
    " have more than two thirds of the heap"
)
_PRICES = {"serial": _PAUSES, "parallel": _PAUSES}
_QUICK = "hot code is never fully optimised, so runs that are much longer than the workloads may be slower"
_UNSEEN = "jps and jstat no longer see the process"
_GRAAL = (
    "the folder holds Graal's jars, which are under the GPL 2 with the Classpath Exception, and the JVM warms up later"
)
_THRESHOLDS = ("InvocationThreshold", "MinInvocationThreshold", "CompileThreshold", "BackEdgeThreshold")
_TIER_3, _TIER_4 = (200, 100, 2000, 60000), (5000, 600, 15000, 40000)
# A heap's part may be at most this share of the largest heap.
_MOST_OF_HEAP = 0.25


def _thresholds(tier: int, usual: Sequence[int], **factors: float) -> dict[str, Setting]:
    return {
        name: Setting(
            [f"-XX:Tier{tier}{kind}={int(amount * factor)}" for kind, amount in zip(_THRESHOLDS, usual, strict=True)]
        )
        for name, factor in factors.items()
    }


def _limit(meaning: str, flag: str, *amounts: int) -> Option:
    return Option(meaning, numbered(f"-XX:{flag}={{}}", *amounts), unless="tiers", effect=0.02)


OPTIONS = {
    COLLECTOR: Option(
        "the garbage collector",
        {
            name: Setting([f"-XX:+Use{flag}GC"], own_profile=name == "z", price=_PRICES.get(name))
            for name, flag in _COLLECTORS.items()
        },
        settled_by=r"-XX:\+Use\w+GC$",
        effect=0.1,
    ),
    "young": Option(
        "the megabytes of the young generation",
        numbered("-Xmn{}m", 4, 8, 16, 32, 64, 128, 256),
        settled_by="-Xmn|-XX:(Max)?New(Size|Ratio)=",
        effect=0.05,
    ),
    "initial-heap": Option(
        "the megabytes of heap at the start",
        numbered("-Xms{}m", 32, 128, 1024),
        settled_by="-Xms|-XX:Initial(HeapSize|RAMPercentage)=",
        effect=0.03,
    ),
    "survivors": Option(
        "how much larger Eden is than a survivor space", numbered("-XX:SurvivorRatio={}", 2, 32), effect=0.02
    ),
    "tenuring": Option(
        "the collections before an object is old", numbered("-XX:MaxTenuringThreshold={}", 0, 2), effect=0.02
    ),
    "pages": Option("the pages of the heap and the code", with_flags(huge="-XX:+UseTransparentHugePages"), effect=0.05),
    "headers": Option(
        "the headers of objects", {"compact": Setting(["-XX:+UseCompactObjectHeaders"], own_profile=True)}, effect=0.03
    ),
    "tiers": Option(
        "only the quick compiler, without profiling",
        {"quick": Setting(["-XX:TieredStopAtLevel=1"], price=_QUICK)},
        settled_by="-XX:[-+]?Tiered|-Xint|-Xcomp",
        effect=0.2,
    ),
    "first-tier": Option("when a method is first compiled", _thresholds(3, _TIER_3, early=0.3, late=3), effect=0.02),
    "last-tier": Option(
        "when a method is fully optimised",
        _thresholds(4, _TIER_4, early=0.3, late=3, latest=10),
        unless="tiers",
        effect=0.04,
    ),
    "inlining": _limit("the bytecodes of a call that is always inlined", "MaxInlineSize", 12, 70),
    "hot-inlining": _limit("the bytecodes of a hot call that is inlined", "FreqInlineSize", 50, 120, 800),
    "inlining-depth": _limit("the depth of inlining", "MaxInlineLevel", 4, 8, 30),
    "compiled-inlining": _limit(
        "the bytes of a compiled method that is still inlined", "InlineSmallCode", 500, 1000, 6000
    ),
    "receivers": _limit("the classes that a call's profile tells apart", "TypeProfileWidth", 4),
    "unroll": _limit("the size limit of loop unrolling", "LoopUnrollLimit", 0, 200),
    "quick-inlining": Option(
        "the quick compiler's inlining limit", numbered("-XX:C1MaxInlineSize={}", 10, 80), effect=0.02
    ),
    "counters": Option("the JVM's counters in a shared file", {"off": Setting(["-XX:-UsePerfData"], price=_UNSEEN)}),
    SHARING: Option(
        "an archive of the classes that the training workload loads: the JDK's, or the program's too",
        {"jdk": Setting(), "program": Setting()},
        unless=JIT,
        settled_by="-Xshare|-XX:(SharedArchiveFile|AOT|ArchiveClassesAtExit)|-javaagent|--(upgrade-module-path|patch-module)",
        effect=0.1,
    ),
    "linking": Option(
        "the archive's classes are already linked",
        {"early": Setting(["-XX:+AOTClassLinking"], own_profile=True)},
        needs=SHARING,
        effect=0.03,
    ),
    JIT: Option(
        "Graal with Forkwise's models in place of the optimising compiler, on JDK 25",
        {"graal": Setting(models=("peel", "unroll"), price=_GRAAL)},
        unless="tiers",
        settled_by=r"-XX:[-+]\w*JVMCI|--module-path|-p$",
        effect=0.1,
    ),
}


def collector_of(states: Mapping[str, str]) -> str:
    return next((name for name, flag in _COLLECTORS.items() if states.get(f"Use{flag}GC") == "true"), "default")


def offered(
    jdk: Jdk, opted_in: Collection[str], own_flags: Sequence[str], states: Mapping[str, str]
) -> dict[str, Option]:
    """The options that this JDK has, without those that the user's flags set. `states` is its list under those."""
    flags = [*jdk.settings, *own_flags]
    own = set(map(_name, flags))

    def fits(name: str, value: str, setting: Setting) -> bool:
        if name == COLLECTOR:
            return value != collector_of(states) and bool(listed(jdk, [*own_flags, *setting.flags]))
        if name in ("young", "initial-heap"):
            return int(value) << 20 <= _MOST_OF_HEAP * int(states.get("MaxHeapSize", 0))
        return all(_name(flag) in states and _name(flag) not in own for flag in setting.flags)

    return open_options(OPTIONS, opted_in, flags, (), fits)


def _name(flag: str) -> str:
    return re.sub(r"^-XX:[-+]?|=.*", "", flag)
