---- MODULE Coin ----
EXTENDS Naturals
(* --fair algorithm Coin {
  variables tosses = 0, side = "edge";
  {
    Toss: with (s \in {"heads", "tails"}) side := s || tosses := tosses + 1;
          if (side = "heads" \/ tosses = 3) goto Done else goto Toss
  }
} *)
\* BEGIN TRANSLATION (chksum(pcal) = "7c28162a" /\ chksum(tla) = "ff52c935")
VARIABLES pc, tosses, side

vars == << pc, tosses, side >>

Init == (* Global variables *)
        /\ tosses = 0
        /\ side = "edge"
        /\ pc = "Toss"

Toss == /\ pc = "Toss"
        /\ \E s \in {"heads", "tails"}:
             /\ side' = s
             /\ tosses' = tosses + 1
        /\ IF side' = "heads" \/ tosses' = 3
              THEN /\ pc' = "Done"
              ELSE /\ pc' = "Toss"

(* Allow infinite stuttering to prevent deadlock on termination. *)
Terminating == pc = "Done" /\ UNCHANGED vars

Next == Toss
           \/ Terminating

Spec == /\ Init /\ [][Next]_vars
        /\ WF_vars(Next)

Termination == <>(pc = "Done")

\* END TRANSLATION 
====
