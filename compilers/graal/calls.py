"""What describes a call in Graal. The plug-in reads the names from its jar."""

# The first four are the inlining thesis's.
CALL_FEATURES = {
    "estNodeSize": "the size that Graal gives this kind of invocation",
    "estNodeCycles": "its cycles",
    "codeSize": "the callee's bytes of bytecode",
    "maxStackSize": "the stack slots of its bytecode",
    "advice": "the logarithm of Graal's limit over the callee's nodes; positive just when Graal would inline",
    "callee_nodes": "the callee's nodes, with what was inlined into it so far",
    "callee_compiled_nodes": "its nodes when it was last compiled alone",
    "callee_calls": "the profiled number of calls that it makes",
    "callee_has_loops": "whether it has loops",
    "callee_is_constructor": "whether it is a constructor",
    "callee_is_in_jdk": "whether it belongs to the JDK",
    "is_explored": "whether its own calls have been decided",
    "frequency": "how often it runs in eight calls of the compiled method",
    "relevance": "its frequency relative to the hottest path around it, times eight",
    "depth": "how many inlined calls lead to it",
    "constant_arguments": "the arguments that are constants",
    "new_arguments": "those that were just allocated",
    "caller_nodes": "the caller's nodes",
}
# The simple names of Graal's classes, after these two. New ones go at the end.
_CLASSES = (
    "Constant Parameter Start Return Unwind If Begin End Merge LoopBegin LoopEnd LoopExit ValuePhi ValueProxy Pi"
    " FixedGuard Deoptimize Invoke InvokeWithException LoadField StoreField LoadIndexed StoreIndexed ArrayLength"
    " NewInstance NewArray InstanceOf IsNull ObjectEquals IntegerEquals IntegerLessThan IntegerBelow IntegerSwitch"
    " Conditional Add Sub Mul SignedDiv FloatDiv And Or Xor LeftShift RightShift UnsignedRightShift Narrow SignExtend"
    " ZeroExtend MonitorEnter Box Unbox"
)
NODE_TYPES = ("other", "site", *(f"{name}Node" for name in _CLASSES.split()))
