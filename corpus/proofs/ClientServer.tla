---- MODULE ClientServer ----
\* A server passes requests to a database under fresh identifiers, and sends each answer to whoever asked.
CONSTANTS Client, Request, Response, Id, Nil
VARIABLES matches, sent, queries, rows, asker, replies, received
Init == /\ matches \in SUBSET (Request \X Response)
        /\ sent = {} /\ queries = {} /\ rows = {} /\ replies = {} /\ received = {}
        /\ asker = [i \in Id |-> Nil]
Ask(c, q) == sent' = sent \cup {<<c, q>>} /\ UNCHANGED <<matches, queries, rows, asker, replies, received>>
Forward(c, q, i) == /\ <<c, q>> \in sent /\ asker[i] = Nil
                    /\ asker' = [asker EXCEPT ![i] = c] /\ queries' = queries \cup {<<i, q>>}
                    /\ UNCHANGED <<matches, sent, rows, replies, received>>
Look(i, q, r) == /\ <<i, q>> \in queries /\ <<q, r>> \in matches
                 /\ rows' = rows \cup {<<i, r>>}
                 /\ UNCHANGED <<matches, sent, queries, asker, replies, received>>
Reply(i, r) == /\ <<i, r>> \in rows
               /\ replies' = replies \cup {<<asker[i], r>>}
               /\ UNCHANGED <<matches, sent, queries, rows, asker, received>>
Receive(m) == received' = received \cup {m} /\ UNCHANGED <<matches, sent, queries, rows, asker, replies>>
Next == \/ \E c \in Client, q \in Request : Ask(c, q) \/ \E i \in Id : Forward(c, q, i)
        \/ \E i \in Id, r \in Response : Reply(i, r) \/ \E q \in Request : Look(i, q, r)
        \/ \E m \in replies : Receive(m)
Answered == \A c \in Client, r \in Response :
              <<c, r>> \in received => \E q \in Request : <<c, q>> \in sent /\ <<q, r>> \in matches
====
