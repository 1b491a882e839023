----------------------------- MODULE NotifyOnce -----------------------------
(* A shop mails its customer when the last parcel of an order has shipped.  *)
(* Each parcel has a handler, which records the shipment and then looks at  *)
(* the order. Several handlers may see it complete, and any of them may     *)
(* crash and be run again. The customer must not get two mails.             *)
EXTENDS Naturals

CONSTANTS Parcels,    \* one handler for each
          MaxCrashes  \* in the whole system

VARIABLES shipped,  \* the parcels recorded in the database
          flagged,  \* the order's "mail sent" column
          pc,       \* where each handler is; lost in a crash
          mails,    \* how many the customer has got
          crashes
vars == <<shipped, flagged, pc, mails, crashes>>

Init ==
  /\ shipped = {}
  /\ flagged = FALSE
  /\ pc = [p \in Parcels |-> "record"]
  /\ mails = 0
  /\ crashes = 0

Goto(p, place) == pc' = [pc EXCEPT ![p] = place]

Record(p) ==
  /\ pc[p] = "record"
  /\ shipped' = shipped \union {p}
  /\ Goto(p, "look")
  /\ UNCHANGED <<flagged, mails, crashes>>

Look(p) ==
  /\ pc[p] = "look"
  /\ Goto(p, IF shipped = Parcels /\ ~flagged THEN "flag" ELSE "done")
  /\ UNCHANGED <<shipped, flagged, mails, crashes>>

\* A compare-and-set: only the handler that changes the column may mail.
Win(p) ==
  /\ pc[p] = "flag"
  /\ ~flagged
  /\ flagged' = TRUE
  /\ Goto(p, "mail")
  /\ UNCHANGED <<shipped, mails, crashes>>

Lose(p) ==
  /\ pc[p] = "flag"
  /\ flagged
  /\ Goto(p, "done")
  /\ UNCHANGED <<shipped, flagged, mails, crashes>>

Mail(p) ==
  /\ pc[p] = "mail"
  /\ mails' = mails + 1
  /\ Goto(p, "done")
  /\ UNCHANGED <<shipped, flagged, crashes>>

\* The handler starts again from the top.
Crash(p) ==
  /\ pc[p] \notin {"record", "done"}
  /\ crashes < MaxCrashes
  /\ crashes' = crashes + 1
  /\ Goto(p, "record")
  /\ UNCHANGED <<shipped, flagged, mails>>

\* Finishing is not a deadlock.
Finished == (\A p \in Parcels : pc[p] = "done") /\ UNCHANGED vars

Handle(p) == Record(p) \/ Look(p) \/ Win(p) \/ Lose(p) \/ Mail(p)
Next == Finished \/ \E p \in Parcels : Handle(p) \/ Crash(p)

\* Handlers keep running. Nothing says that a crash must happen.
Spec == Init /\ [][Next]_vars /\ \A p \in Parcels : WF_vars(Handle(p))

AtMostOnce == mails <= 1
NeverEarly == mails > 0 => shipped = Parcels

\* Holds only without crashes: one between Win and Mail loses the mail.
EventuallyMailed == <>(mails = 1)

\* The same where nothing crashes.
SteadySpec == Init /\ [][Finished \/ \E p \in Parcels : Handle(p)]_vars /\ \A p \in Parcels : WF_vars(Handle(p))
=============================================================================
