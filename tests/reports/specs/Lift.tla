---- MODULE Lift ----
EXTENDS Naturals
CONSTANT Top
VARIABLES floor, door
vars == <<floor, door>>

Init == floor = 0 /\ door = "shut"
Up == door = "shut" /\ floor < Top /\ floor' = floor + 1 /\ UNCHANGED door
Open == door = "shut" /\ door' = "open" /\ UNCHANGED floor
Shut == door = "open" /\ floor < Top /\ door' = "shut" /\ UNCHANGED floor
Next == Up \/ Open \/ Shut
Spec == Init /\ [][Next]_vars
Fair == Spec /\ WF_vars(Up) /\ WF_vars(Shut)

TypeOK == floor \in 0..Top /\ door \in {"open", "shut"}
Low == floor < 2
Safety == TypeOK /\ Low
Arrives == <>(floor = Top)
====
