---- MODULE Philosophers ----
\* Philosophers around a table. The last one takes the forks in the other order, so nobody waits for ever.
EXTENDS Integers, FiniteSets
CONSTANT N
VARIABLES phase, holder

Seats == 0..N - 1
Free == -1
First(p) == IF p = N - 1 THEN 0 ELSE p
Second(p) == IF p = N - 1 THEN p ELSE p + 1

Init == phase = [p \in Seats |-> "thinking"] /\ holder = [fork \in Seats |-> Free]

Take(p, fork, from, to) ==
  /\ phase[p] = from /\ holder[fork] = Free
  /\ phase' = [phase EXCEPT ![p] = to]
  /\ holder' = [holder EXCEPT ![fork] = p]

Finish(p) ==
  /\ phase[p] = "eating"
  /\ phase' = [phase EXCEPT ![p] = "thinking"]
  /\ holder' = [holder EXCEPT ![First(p)] = Free, ![Second(p)] = Free]

Next == \E p \in Seats : Take(p, First(p), "thinking", "hungry") \/ Take(p, Second(p), "hungry", "eating") \/ Finish(p)

AtMostHalfEat == 2 * Cardinality({p \in Seats : phase[p] = "eating"}) <= N
====
