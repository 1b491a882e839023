---- MODULE LockServer ----
\* One server lends a lock to nodes, over a network that reorders messages.
CONSTANT Node
VARIABLES requests, grants, releases, holds, free
Init == requests = {} /\ grants = {} /\ releases = {} /\ holds = [n \in Node |-> FALSE] /\ free = TRUE
Request(n) == requests' = requests \cup {n} /\ UNCHANGED <<grants, releases, holds, free>>
Grant(n) == /\ free /\ n \in requests
            /\ free' = FALSE /\ requests' = requests \ {n} /\ grants' = grants \cup {n}
            /\ UNCHANGED <<releases, holds>>
Take(n) == /\ n \in grants
           /\ grants' = grants \ {n} /\ holds' = [holds EXCEPT ![n] = TRUE]
           /\ UNCHANGED <<requests, releases, free>>
Release(n) == /\ holds[n]
              /\ holds' = [holds EXCEPT ![n] = FALSE] /\ releases' = releases \cup {n}
              /\ UNCHANGED <<requests, grants, free>>
Reclaim(n) == /\ n \in releases
              /\ releases' = releases \ {n} /\ free' = TRUE
              /\ UNCHANGED <<requests, grants, holds>>
Next == \E n \in Node : Request(n) \/ Grant(n) \/ Take(n) \/ Release(n) \/ Reclaim(n)
Mutex == \A a, b \in Node : holds[a] /\ holds[b] => a = b
====
