---- MODULE WellFoundedInduction ----
\* A relation is a set of pairs.
EXTENDS NaturalsInduction
IsTransitivelyClosedOn(R, S) == \A a, b \in S : <<a, b>> \in R => \A c \in S : <<b, c>> \in R => <<a, c>> \in R
SetLessThan(x, R, S) == {below \in S : <<below, x>> \in R}
IsWellFoundedOn(R, S) == \A part \in (SUBSET S) \ {{}} : \E least \in part : SetLessThan(least, R, part) = {}
WFDefOn(R, S, Step(_, _)) ==
  \A f, g : \A x \in S : (\A below \in SetLessThan(x, R, S) : f[below] = g[below]) => Step(f, x) = Step(g, x)
WFInductiveDefines(f, S, Step(_, _)) == f = [x \in S |-> Step(f, x)]
OpDefinesFcn(f, S, Step(_, _)) == f = CHOOSE g : WFInductiveDefines(g, S, Step)
WFInductiveUnique(S, Step(_, _)) == \A f, g : WFInductiveDefines(f, S, Step) /\ WFInductiveDefines(g, S, Step) => f = g
OpToRel(Related(_, _), S) == {pair \in S \X S : Related(pair[1], pair[2])}
TransitiveClosureOn(R, S) ==
  __FoldSet(LAMBDA known, via : known \cup OpToRel(LAMBDA a, b : {<<a, via>>, <<via, b>>} \subseteq known, S), R \cap (S \X S), S)
PreImage(F(_), S, R) == OpToRel(LAMBDA a, b : <<F(a), F(b)>> \in R, S)
LexPairOrdering(R1, R2, S1, S2) ==
  OpToRel(LAMBDA a, b : <<a[1], b[1]>> \in R1 \/ (a[1] = b[1] /\ <<a[2], b[2]>> \in R2), S1 \X S2)
LexProductOrdering(R, S, length) ==
  OpToRel(LAMBDA a, b : \E at \in 1..length : <<a[at], b[at]>> \in R /\ \A early \in 1..(at - 1) : a[early] = b[early],
          [1..length -> S])
====
