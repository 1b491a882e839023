---- MODULE TicketLock ----
\* Threads draw tickets, and enter in that order.
EXTENDS Integers
CONSTANT Thread
VARIABLES pc, ticket, next, serving
Init == pc = [t \in Thread |-> "idle"] /\ ticket = [t \in Thread |-> 0] /\ next = 0 /\ serving = 0
Draw(t) == /\ pc[t] = "idle" /\ pc' = [pc EXCEPT ![t] = "waiting"]
           /\ ticket' = [ticket EXCEPT ![t] = next] /\ next' = next + 1 /\ UNCHANGED serving
Enter(t) == /\ pc[t] = "waiting" /\ ticket[t] = serving /\ pc' = [pc EXCEPT ![t] = "inside"]
            /\ UNCHANGED <<ticket, next, serving>>
Leave(t) == /\ pc[t] = "inside" /\ pc' = [pc EXCEPT ![t] = "idle"]
            /\ serving' = serving + 1 /\ UNCHANGED <<ticket, next>>
Next == \E t \in Thread : Draw(t) \/ Enter(t) \/ Leave(t)
Mutex == \A a, b \in Thread : pc[a] = "inside" /\ pc[b] = "inside" => a = b
====
