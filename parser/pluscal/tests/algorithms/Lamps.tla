---- MODULE Lamps ----
\* Endless loops of one step need no `pc`.
EXTENDS Naturals
\* PlusCal options (wf, -lineWidth 60)
(* --algorithm Lamps {
  variables lit = [lamp \in 1..3 |-> FALSE], presses = 0;
  process (Switch \in 1..3) {
    Press: while (TRUE) { lit[self] := ~lit[self]; presses := (presses + 1) % 3 }
  }
  process (Fuse = 4) {
    Blow: while (TRUE) { await \A a, b \in 1..3 : lit[a] /\ lit[b]; lit := [lamp \in 1..3 |-> FALSE] }
  }
} *)
\* BEGIN TRANSLATION (chksum(pcal) = "e3931bbb" /\ chksum(tla) = "c0386d22")
VARIABLES lit, presses

vars == << lit, presses >>

ProcSet == (1..3) \cup {4}

Init == (* Global variables *)
        /\ lit = [lamp \in 1..3 |-> FALSE]
        /\ presses = 0

Switch(self) == /\ lit' = [lit EXCEPT ![self] = ~lit[self]]
                /\ presses' = (presses + 1) % 3

Fuse == /\ \A a, b \in 1..3 : lit[a] /\ lit[b]
        /\ lit' = [lamp \in 1..3 |-> FALSE]
        /\ UNCHANGED presses

Next == Fuse
           \/ (\E self \in 1..3: Switch(self))

Spec == /\ Init /\ [][Next]_vars
        /\ \A self \in 1..3 : WF_vars(Switch(self))
        /\ WF_vars(Fuse)

\* END TRANSLATION 
====
