---- MODULE Sequences ----
LOCAL INSTANCE Naturals
\* All finite sequences of elements of S.
Seq(S) == __Sequences(S)
Len(s) == __Len(s)
s \o t == __Concat(s, t)
Append(s, element) == __Append(s, element)
Head(s) == __Head(s)
Tail(s) == __Tail(s)
\* The elements at the positions from..to, counted from 1.
SubSeq(s, from, to) == __SubSeq(s, from, to)
\* The elements that pass the test, in their order.
SelectSeq(s, Keep(_)) == __SelectSeq(s, Keep)
====
