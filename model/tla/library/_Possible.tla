---- MODULE _Possible ----
\* Counts the witnesses of each predicate under _POSSIBLE in a configuration.
LOCAL INSTANCE TLC
LOCAL INSTANCE Naturals
LOCAL Register == "s:_possible"
LOCAL Seen(name) == __GetRegisterOr(Register, <<>>) @@ (name :> 0)

_Counts == __GetRegisterOr(Register, <<>>)
_Track(holds, name) == TLCSet(Register, [Seen(name) EXCEPT ![name] = IF holds THEN @ + 1 ELSE @])
_CheckName(name) == Seen(name)[name] > 0
_PrintCounts == PrintT(_Counts)
====
