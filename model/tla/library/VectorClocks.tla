---- MODULE VectorClocks ----
EXTENDS Naturals, Sequences, Functions
LOCAL Ticks(clock, node) == IF node \in DOMAIN clock THEN clock[node] ELSE 0
\* No entry's clock is at or before that of an entry ahead of it in the log.
IsCausalOrder(log, Clock(_)) ==
  \A late \in DOMAIN log : \A early \in 1..(late - 1) :
    \E node \in DOMAIN Clock(log[late]) : Clock(log[late])[node] > Ticks(Clock(log[early]), node)
\* An event's ticks add up to more than those of any event before it.
CausalOrder(log, Clock(_), Node(_), Domain(_)) ==
  LET Age(entry) == __FoldSet(LAMBDA sum, node : sum + Clock(entry)[node], 0, Domain(Clock(entry)))
  IN __SortSeq(log, LAMBDA a, b : Age(a) < Age(b))
====
