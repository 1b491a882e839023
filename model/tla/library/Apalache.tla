---- MODULE Apalache ----
\* Hints for Apalache's solver are plain values here.
variable := value == variable = value
Gen(size) == __Raise("Gen cannot be evaluated: choose from a finite set instead")
Guess(S) == CHOOSE x \in S : TRUE
SetAsFun(pairs) == [key \in {pair[1] : pair \in pairs} |-> (CHOOSE pair \in pairs : pair[1] = key)[2]]
MkSeq(length, Element(_)) == [at \in __Interval(1, length) |-> Element(at)]
FunAsSeq(f, length, capacity) == [at \in __Interval(1, length) \cap __Interval(1, capacity) |-> f[at]]
Skolem(formula) == formula
Expand(S) == S
ConstCardinality(formula) == formula
ApaFoldSet(Combine(_, _), start, S) == __FoldSet(Combine, start, S)
ApaFoldSeqLeft(Combine(_, _), start, s) == __FoldLeft(Combine, start, s)
Repeat(Step(_, _), times, start) == __FoldSet(Step, start, __Interval(1, times))
====
