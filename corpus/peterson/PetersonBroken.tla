--------------------------- MODULE PetersonBroken ---------------------------
(* Two tempting changes to Peterson's algorithm, both wrong.                *)
EXTENDS Peterson

(* The writes in the other order. The other process can give way too, see   *)
(* no flag and enter, and the first then finds that the turn is its own.    *)
GiveWayFirst(p) ==
  /\ Move(p, "idle", "yielded")
  /\ turn' = Other(p)
  /\ UNCHANGED wants

RaiseSecond(p) ==
  /\ Move(p, "yielded", "waiting")
  /\ wants' = [wants EXCEPT ![p] = TRUE]
  /\ UNCHANGED turn

SwappedNext == \E p \in Procs : GiveWayFirst(p) \/ RaiseSecond(p) \/ Enter(p) \/ Leave(p)

(* Flags alone. That is safe, but both can raise theirs and wait for ever.  *)
EnterIfAlone(p) ==
  /\ Move(p, "raised", "inside")
  /\ ~wants[Other(p)]
  /\ UNCHANGED <<wants, turn>>

NoTurnNext == \E p \in Procs : Raise(p) \/ EnterIfAlone(p) \/ Leave(p)
=============================================================================
