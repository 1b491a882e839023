---- MODULE NaturalsInduction ----
EXTENDS Integers
LOCAL Unrolled(f, start, Step(_, _), from, S) == [n \in S |-> IF n = from THEN start ELSE Step(f[n - 1], n)]
NatInductiveDefConclusion(f, start, Step(_, _)) == f = Unrolled(f, start, Step, 0, Nat)
NatInductiveDefHypothesis(f, start, Step(_, _)) == f = CHOOSE g : NatInductiveDefConclusion(g, start, Step)
FiniteNatInductiveDefConclusion(f, start, Step(_, _), from, to) == f = Unrolled(f, start, Step, from, from..to)
FiniteNatInductiveDefHypothesis(f, start, Step(_, _), from, to) ==
  f = CHOOSE g : FiniteNatInductiveDefConclusion(g, start, Step, from, to)
====
