---- MODULE SequencesExtTheorems ----
EXTENDS Sequences, SequencesExt, Functions, Integers, WellFoundedInduction
LOCAL Determines(Smaller(_, _), S, Step(_, _)) == WFDefOn(OpToRel(Smaller, Seq(S)), Seq(S), Step)
LOCAL Unrolled(f, S, start, Step(_, _), Rest(_)) == [s \in Seq(S) |-> IF Len(s) = 0 THEN start ELSE Step(f[Rest(s)], s)]
StrictPrefixesDetermineDef(S, Step(_, _)) == Determines(IsStrictPrefix, S, Step)
StrictSuffixesDetermineDef(S, Step(_, _)) == Determines(IsStrictSuffix, S, Step)
TailInductiveDefConclusion(f, S, start, Step(_, _)) == f = Unrolled(f, S, start, Step, Tail)
TailInductiveDefHypothesis(f, S, start, Step(_, _)) == f = CHOOSE g : TailInductiveDefConclusion(g, S, start, Step)
FrontInductiveDefConclusion(f, S, start, Step(_, _)) == f = Unrolled(f, S, start, Step, Front)
FrontInductiveDefHypothesis(f, S, start, Step(_, _)) == f = CHOOSE g : FrontInductiveDefConclusion(g, S, start, Step)
====
