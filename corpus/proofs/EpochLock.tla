---- MODULE EpochLock ----
\* A lock that travels from node to node, with an epoch that grows at each transfer.
EXTENDS Integers
CONSTANT Node
VARIABLES held, epoch, transfers, locked
Init == \E first \in Node :
          /\ held = [n \in Node |-> n = first]
          /\ epoch = [n \in Node |-> IF n = first THEN 1 ELSE 0]
          /\ transfers = {} /\ locked = {}
Pass(n, to) == /\ held[n]
               /\ held' = [held EXCEPT ![n] = FALSE]
               /\ transfers' = transfers \cup {<<epoch[n] + 1, to>>}
               /\ UNCHANGED <<epoch, locked>>
Accept(t) == /\ t[1] > epoch[t[2]]
             /\ held' = [held EXCEPT ![t[2]] = TRUE]
             /\ epoch' = [epoch EXCEPT ![t[2]] = t[1]]
             /\ locked' = locked \cup {t}
             /\ UNCHANGED transfers
Next == (\E n, to \in Node : Pass(n, to)) \/ (\E t \in transfers : Accept(t))
OnePerEpoch == \A a, b \in locked : a[1] = b[1] => a[2] = b[2]
====
