---- MODULE TLC ----
LOCAL INSTANCE Naturals
LOCAL INSTANCE Sequences
LOCAL INSTANCE FiniteSets
\* Prints `shown`, and equals `result`.
Print(shown, result) == __Print(shown, result)
PrintT(shown) == __Print(shown, TRUE)
\* TRUE if the condition holds. Otherwise the check stops with the message.
Assert(condition, message) == __Assert(condition, message)
JavaTime == __Time
TLCGet(register) == __GetRegister(register)
TLCSet(register, value) == __SetRegister(register, value)
\* The function with the one key.
key :> value == __Singleton(key, value)
\* Both functions in one. Where they share a key, f wins.
f @@ g == __Merge(f, g)
Permutations(S) == __Permutations(S)
SortSeq(s, Before(_, _)) == __SortSeq(s, Before)
RandomElement(S) == __RandomElement(S)
\* A set that contains every value.
Any == __Anything
ToString(value) == __ToString(value)
TLCEval(value) == __Force(value)
====
