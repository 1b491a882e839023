-------------------------- MODULE NotifyOnceBroken --------------------------
(* The bug: a handler trusts what it saw in Look, and sets the column with  *)
(* a plain write. Two handlers can both look before either writes.          *)
EXTENDS NotifyOnce

Overwrite(p) ==
  /\ pc[p] = "flag"
  /\ flagged' = TRUE
  /\ Goto(p, "mail")
  /\ UNCHANGED <<shipped, mails, crashes>>

BrokenNext ==
  \/ Finished
  \/ \E p \in Parcels : Record(p) \/ Look(p) \/ Overwrite(p) \/ Mail(p) \/ Crash(p)
=============================================================================
