---- MODULE FiniteSetTheorems ----
EXTENDS FiniteSets, Integers, Functions, WellFoundedInduction
FiniteSubsetsOf(S) == {part \in SUBSET S : IsFiniteSet(part)}
StrictSubsetOrdering(S) == OpToRel(LAMBDA a, b : a \subseteq b /\ a # b, SUBSET S)
====
