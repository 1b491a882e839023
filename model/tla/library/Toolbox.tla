---- MODULE Toolbox ----
LOCAL INSTANCE Naturals
LOCAL INSTANCE FiniteSets
LOCAL INSTANCE TLC
_TETrace == __Trace
_TEPosition == IF TLCGet("level") < 1 THEN 1 ELSE TLCGet("level")
====
