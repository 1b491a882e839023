---- MODULE Ring ----
\* Election on a ring, where a node passes on only the numbers that are above its own.
EXTENDS Integers
CONSTANT N
ASSUME SomeNodes == N >= 1
Node == 1..N
Right(n) == IF n = N THEN 1 ELSE n + 1
VARIABLES inbox, leaders
Init == inbox = [n \in Node |-> {}] /\ leaders = {}
Start(n) == inbox' = [inbox EXCEPT ![Right(n)] = @ \cup {n}] /\ UNCHANGED leaders
Pass(n, id) == id > n /\ inbox' = [inbox EXCEPT ![Right(n)] = @ \cup {id}] /\ UNCHANGED leaders
Win(n) == n \in inbox[n] /\ leaders' = leaders \cup {n} /\ UNCHANGED inbox
Next == \E n \in Node : Start(n) \/ Win(n) \/ \E id \in inbox[n] : Pass(n, id)
OnlyTheLargest == \A n \in leaders : n = N
====
