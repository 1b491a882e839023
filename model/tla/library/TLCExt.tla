---- MODULE TLCExt ----
LOCAL INSTANCE TLC
LOCAL INSTANCE Integers
\* Like `=`, but prints both sides if they differ.
AssertEq(left, right) == IF left = right THEN TRUE ELSE Print(<<"AssertEq failed", left, right>>, FALSE)
\* Whether evaluating the expression fails, with any message.
AssertError(message, expression) == __AssertError(message, expression)
TLCGetOrDefault(register, default) == __GetRegisterOr(register, default)
\* Combines the register with the value, and equals what the register held before.
TLCGetAndSet(register, Combine(_, _), value, default) ==
  CHOOSE held \in {TLCGetOrDefault(register, default)} : TLCSet(register, Combine(held, value))
Trace == __Trace
CounterExample == __CounterExample
ToTrace(graph) ==
  [position \in {node[1] : node \in graph.state} |-> (CHOOSE node \in graph.state : node[1] = position)[2]]
TLCModelValue(name) == __ModelValue(name)
\* As in TLC, a search never evaluates the expression.
TLCDefer(expression) == TRUE
TLCNoOp(value) == value
\* There is no prompt: every successor is taken.
PickSuccessor(condition) == TRUE
TLCCache(expression, key) == expression
TLCFP(value) == __Fingerprint(value)
TLCEvalDefinition(name) == __Raise("TLCEvalDefinition is not supported: use the definition itself")
====
