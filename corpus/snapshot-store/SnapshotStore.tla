---- MODULE SnapshotStore ----
(* A store of versions in which a transaction reads a snapshot, and the first of two writers of a key to commit wins.
   The state is the history of events, and everything else is worked out from that. *)
EXTENDS Naturals, Sequences, FiniteSets, TLC

CONSTANTS Transactions, Keys, Nobody

VARIABLES history, versions

vars == <<history, versions>>
Symmetry == Permutations(Transactions) \cup Permutations(Keys)

Events == {history[i] : i \in DOMAIN history}
Did(t, op) == \E event \in Events : event.by = t /\ event.op = op
TimeOf(t, op) == CHOOSE i \in DOMAIN history : history[i].by = t /\ history[i].op = op
KeysOf(t, op) == {event.key : event \in {event \in Events : event.by = t /\ event.op = op}}
IsActive(t) == Did(t, "begin") /\ ~Did(t, "commit") /\ ~Did(t, "abort")
Committed == {t \in Transactions : Did(t, "commit")}

Visible(t, key) ==
    LET older == SelectSeq(versions[key], LAMBDA version : version.at < TimeOf(t, "begin"))
    IN IF older = <<>> THEN Nobody ELSE older[Len(older)].by
HasLost(t) == \E key \in KeysOf(t, "write") : \E i \in DOMAIN versions[key] : versions[key][i].at > TimeOf(t, "begin")

Record(event) == history' = Append(history, event)

Init == history = <<>> /\ versions = [key \in Keys |-> <<>>]

Begin(t) == ~Did(t, "begin") /\ Record([op |-> "begin", by |-> t]) /\ UNCHANGED versions

Read(t, key) ==
    /\ IsActive(t) /\ key \notin KeysOf(t, "read") \cup KeysOf(t, "write")
    /\ Record([op |-> "read", by |-> t, key |-> key, from |-> Visible(t, key)])
    /\ UNCHANGED versions

Write(t, key) ==
    /\ IsActive(t) /\ key \notin KeysOf(t, "write")
    /\ Record([op |-> "write", by |-> t, key |-> key])
    /\ UNCHANGED versions

Commit(t) ==
    /\ IsActive(t) /\ KeysOf(t, "write") # {} /\ ~HasLost(t)
    /\ Record([op |-> "commit", by |-> t])
    /\ versions' = [key \in Keys |->
           IF key \in KeysOf(t, "write") THEN Append(versions[key], [by |-> t, at |-> Len(history) + 1])
           ELSE versions[key]]

Abort(t) == IsActive(t) /\ HasLost(t) /\ Record([op |-> "abort", by |-> t]) /\ UNCHANGED versions

Next == \E t \in Transactions : Begin(t) \/ Commit(t) \/ Abort(t) \/ \E key \in Keys : Read(t, key) \/ Write(t, key)

Spec == Init /\ [][Next]_vars
Short == Len(history) <= 6

Overlap(a, b) == TimeOf(a, "begin") < TimeOf(b, "commit") /\ TimeOf(b, "begin") < TimeOf(a, "commit")
NoLostUpdate == \A a, b \in Committed : a # b /\ Overlap(a, b) => KeysOf(a, "write") \cap KeysOf(b, "write") = {}
NoDirtyRead ==
    \A event \in Events : event.op = "read" /\ event.from # Nobody =>
        event.from \in Committed /\ TimeOf(event.from, "commit") < TimeOf(event.by, "begin")
====
