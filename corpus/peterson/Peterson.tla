------------------------------ MODULE Peterson ------------------------------
(* Peterson's algorithm (1981): two processes share a critical section by   *)
(* plain reads and writes. A process raises its flag, gives the turn away,  *)
(* and waits until the other has no flag up or has given the turn back.     *)
EXTENDS Naturals

VARIABLES pc, wants, turn
vars == <<pc, wants, turn>>

Procs == {0, 1}
Other(p) == 1 - p

Init ==
  /\ pc = [p \in Procs |-> "idle"]
  /\ wants = [p \in Procs |-> FALSE]
  /\ turn \in Procs

Move(p, from, to) == pc[p] = from /\ pc' = [pc EXCEPT ![p] = to]

Raise(p) ==
  /\ Move(p, "idle", "raised")
  /\ wants' = [wants EXCEPT ![p] = TRUE]
  /\ UNCHANGED turn

GiveWay(p) ==
  /\ Move(p, "raised", "waiting")
  /\ turn' = Other(p)
  /\ UNCHANGED wants

Enter(p) ==
  /\ Move(p, "waiting", "inside")
  /\ ~wants[Other(p)] \/ turn = p
  /\ UNCHANGED <<wants, turn>>

Leave(p) ==
  /\ Move(p, "inside", "idle")
  /\ wants' = [wants EXCEPT ![p] = FALSE]
  /\ UNCHANGED turn

Proceed(p) == GiveWay(p) \/ Enter(p) \/ Leave(p)
Next == \E p \in Procs : Raise(p) \/ Proceed(p)

\* Without fairness, a process may stop anywhere for ever.
UnfairSpec == Init /\ [][Next]_vars

\* A process may stay idle, but once it has raised its flag it keeps going.
Spec == UnfairSpec /\ \A p \in Procs : WF_vars(Proceed(p))

MutualExclusion == ~(pc[0] = "inside" /\ pc[1] = "inside")
NoStarvation == \A p \in Procs : pc[p] = "raised" ~> pc[p] = "inside"
=============================================================================
