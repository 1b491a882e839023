----------------------------- MODULE BoxOffice -----------------------------
(* Clerks sell the seats of a theatre. A clerk takes a payment, and then    *)
(* gives the customer a seat that is free.                                  *)
EXTENDS Naturals, FiniteSets

CONSTANTS Clerks, Seats

VARIABLES
    sold,     \* the seats that have a ticket
    paid,     \* the clerks who hold a payment
    tickets   \* how many tickets have been printed

vars == <<sold, paid, tickets>>

Init == sold = {} /\ paid = {} /\ tickets = 0

Pay(clerk) ==
    /\ paid' = paid \union {clerk}
    /\ UNCHANGED <<sold, tickets>>

Sell(clerk, seat) ==
    /\ clerk \in paid
    /\ seat \notin sold
    /\ sold' = sold \union {seat}
    /\ paid' = paid \ {clerk}
    /\ tickets' = tickets + 1

Next == \E clerk \in Clerks : Pay(clerk) \/ \E seat \in Seats : Sell(clerk, seat)

Spec == Init /\ [][Next]_vars

OneTicketForEachSeat == tickets = Cardinality(sold)

SoldOut == sold = Seats

Inductive ==
    /\ sold \in SUBSET Seats
    /\ paid \in SUBSET Clerks
    /\ tickets = Cardinality(sold)
=============================================================================
