---- MODULE Dial ----
EXTENDS Integers
CONSTANT Top
VARIABLE position
Turn(by) == position' = (position + by) % (Top + 1)
Reset == position > 0 /\ position' = 0
IsLow == position < Top
Spec == position \in 0..Top /\ [][Turn(1) \/ Turn(Top)]_position
Rising == position \in 0..Top /\ [][Turn(1) \/ Reset]_position
====
