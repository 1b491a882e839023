---- MODULE Seed ----
\* The model of the checkpoint target. Its variables are laid out in each of the ways that a snapshot can describe.
EXTENDS Naturals, Sequences
VARIABLES table, seen, log

Init == table = [key \in {"a", "b"} |-> 0] /\ seen = {} /\ log = <<>>
Next == \E key \in DOMAIN table :
    /\ table' = [table EXCEPT ![key] = (@ + 1) % 3]
    /\ seen' = seen \cup {<<key, table[key]>>}
    /\ log' = IF Len(log) < 2 THEN Append(log, [key |-> key]) ELSE <<>>
Partial == seen # {"a", "b"} \X (0..2)
====
