"""The features of a loop in Graal's IR (Table 1 of paper 000). The plug-in gets its list from here."""

import functools

_SCALARS = {
    "size": "nodes in the loop",
    "blocks": "basic blocks in the loop",
    "depth": "1 for an outermost loop",
    "is_nested": "whether it lies in another loop",
    "children": "loops directly inside it",
    "back_edges": "ways back to its header",
    "exits": "ways out of it, without deoptimisation",
    "peelings": "how often it was peeled before",
    "is_vectorisable": "counted and straight, with no call and no carried value but counters",
    "has_parent": "the same as is_nested, as the paper has both",
    "parent_size": "nodes in the loop around it",
    "frequency": "profiled tests of the header for each entry",
    "frequency_is_profiled": "whether that is from a profile, and not a guess",
    "entry_frequency": "profiled entries for each call of the method",
    "share_of_method": "its share of the blocks that the method runs",
    **{f"left_over_{n}": f"the share of iterations outside a loop unrolled {n} times" for n in (2, 4, 8, 16, 32)},
    "is_counted": "whether Graal knows its counter and limit",
    "has_exact_trip_count": "whether the counter is its only way out",
    "has_max_trip_count": "whether its limit is a constant number of iterations away",
    "max_trip_count": "that number",
    "can_overflow": "whether the counter may overflow",
    "stride": "the counter's step, if it is constant",
    "fixed_nodes": "nodes with a place in the control flow",
    "floating_nodes": "nodes without one",
    "calls": "calls that were not inlined",
    "cycles": "Graal's estimate for all its nodes",
    "object_stamps": "values that are references",
    "int_stamps": "values that are integers",
    "float_stamps": "values in floating point",
    "volatile_accesses": "accesses that order memory",
    "static_accesses": "accesses to static fields",
    "carried_values": "values that pass from one iteration to the next",
    "recurrences": "those that are not counters",
    "float_recurrences": "those in floating point",
    "recurrence_cycles": "estimated cycles of the longest of them",
    "own_peel": "whether Graal's policy would peel it",
    "own_unroll": "about how often Graal's policy would unroll it",
    "graph_size": "nodes in the method, after inlining",
    "graph_loops": "loops in the method",
    "graph_max_depth": "the depth of its deepest loop",
    "graph_branches": "its branches and switches",
    "graph_is_osr": "whether it is entered in the middle of a loop",
}
# Graal's classes, without "Node". Peeling sees the first row, which is lowered to the second before unrolling.
_NODE_TYPES = """
    LoadIndexed StoreIndexed LoadField StoreField ArrayLength FixedGuard InstanceOf NewInstance NewArray MonitorEnter
    Read FloatingRead Write OffsetAddress HotSpotCompression Deoptimize Safepoint MemoryPhi
    If IntegerSwitch Merge LoopBegin LoopExit ValuePhi ValueProxy Pi Constant FrameState IsNull Conditional
    Invoke InvokeWithException Add Sub Mul FloatDiv SignedDiv SignedRem And Or Xor LeftShift RightShift
    UnsignedRightShift Negate Not Abs Sqrt Min Max IntegerMulHigh IntegerEquals IntegerLessThan IntegerBelow IntegerTest
    FloatLessThan ObjectEquals SignExtend ZeroExtend Narrow FloatConvert Reinterpret BitCount other
""".split()  # noqa: SIM905
_EDGE_TYPES = ("Value", "Memory", "Condition", "State", "Guard", "Association", "other")
_DIRECTIONS = {"into": "into the loop", "in": "within the loop", "out": "out of the loop"}


@functools.cache
def loop_features() -> dict[str, str]:
    """Each feature's meaning, in the order of the plug-in's feature vector."""
    edges = {f"edges_{kind}_{way}": f"{kind} edges {text}" for kind in _EDGE_TYPES for way, text in _DIRECTIONS.items()}
    nodes = {f"{where}_{kind}": f"{kind} nodes in the {where}" for where in ("loop", "graph") for kind in _NODE_TYPES}
    return _SCALARS | edges | nodes
