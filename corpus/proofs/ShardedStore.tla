---- MODULE ShardedStore ----
\* Each key lives on one node, and moves between nodes in a message.
CONSTANTS Node, Key, Value, Nil
VARIABLES table, owned, moving
Init == /\ table = [n \in Node |-> [k \in Key |-> Nil]]
        /\ \E home \in [Key -> Node] : owned = [n \in Node |-> {k \in Key : home[k] = n}]
        /\ moving = {}
Put(n, k, v) == k \in owned[n] /\ table' = [table EXCEPT ![n][k] = v] /\ UNCHANGED <<owned, moving>>
Send(n, to, k) == /\ k \in owned[n]
                  /\ moving' = moving \cup {[to |-> to, key |-> k, value |-> table[n][k]]}
                  /\ table' = [table EXCEPT ![n][k] = Nil]
                  /\ owned' = [owned EXCEPT ![n] = @ \ {k}]
Receive(m) == /\ moving' = moving \ {m}
              /\ table' = [table EXCEPT ![m.to][m.key] = m.value]
              /\ owned' = [owned EXCEPT ![m.to] = @ \cup {m.key}]
Next == \/ \E n \in Node, k \in Key : (\E v \in Value : Put(n, k, v)) \/ (\E to \in Node : Send(n, to, k))
        \/ \E m \in moving : Receive(m)
OneCopy == \A a, b \in Node, k \in Key : table[a][k] # Nil /\ table[b][k] # Nil => a = b
NoLostKey == \A k \in Key : (\E n \in Node : k \in owned[n]) \/ (\E m \in moving : m.key = k)
====
