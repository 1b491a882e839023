---- MODULE SequencesExt ----
EXTENDS Sequences, Naturals, FiniteSets, FiniteSetsExt, Folds, Functions, Bags, TLC
LOCAL IsText(s) == __KindOf(s) = "string"
LOCAL EmptyLike(s) == IF IsText(s) THEN "" ELSE <<>>
LOCAL Slice(s, from, to) == IF from > to THEN EmptyLike(s) ELSE SubSeq(s, from, to)
LOCAL First(positions) == IF positions = {} THEN 0 ELSE CHOOSE at \in positions : TRUE
LOCAL Latest(positions) == __FoldSet(LAMBDA earlier, at : at, 0, positions)
LOCAL Occurrences(part, s) == {at \in 1..(Len(s) - Len(part) + 1) : Slice(s, at, at + Len(part) - 1) = part}

ToSet(s) == {s[at] : at \in DOMAIN s}
ToBag(s) == [x \in ToSet(s) |-> Cardinality({at \in DOMAIN s : x = s[at]})]
SetToSeq(S) == __SetToSeq(S)
\* Every order of the elements.
SetToSeqs(S) == LET sorted == __SetToSeq(S) IN {[at \in DOMAIN sorted |-> p[sorted[at]]] : p \in __Permutations(S)}
SetToSortSeq(S, Before(_, _)) == __SortSeq(__SetToSeq(S), Before)
SetToAllKPermutations(S) == UNION {SetToSeqs(part) : part \in SUBSET S}
TupleOf(S, length) == [1..length -> S]
\* The sequences of at most this length.
SeqOf(S, longest) == UNION {TupleOf(S, length) : length \in 0..longest}
BoundedSeq(S, longest) == SeqOf(S, longest)

Contains(s, x) == \E at \in 1..Len(s) : x = s[at]
IsSorted(s, Before(_, _)) == \A early \in 1..Len(s) : \A late \in (early + 1)..Len(s) : Before(s[early], s[late])
Reverse(s) == LET past == Len(s) + 1 IN [at \in 1..Len(s) |-> s[past - at]]
Remove(s, x) == SelectSeq(s, LAMBDA other : other # x)
ReplaceAll(s, old, new) == [at \in 1..Len(s) |-> IF s[at] # old THEN s[at] ELSE new]

\* These four give a position in s, or 0 if no element passes.
SelectInSubSeq(s, from, to, Test(_)) ==
  __FoldSet(LAMBDA found, at : IF found = 0 /\ Test(s[at]) THEN at ELSE found, 0, from..to)
SelectInSeq(s, Test(_)) == SelectInSubSeq(s, 1, Len(s), Test)
SelectLastInSubSeq(s, from, to, Test(_)) ==
  __FoldRight(LAMBDA at, found : IF found = 0 /\ Test(s[at]) THEN at ELSE found, __SetToSeq(from..to), 0)
SelectLastInSeq(s, Test(_)) == SelectLastInSubSeq(s, 1, Len(s), Test)

InsertAt(s, at, x) == Append(SubSeq(s, 1, at - 1), x) \o SubSeq(s, at, Len(s))
ReplaceAt(s, at, x) == [s EXCEPT ![at] = x]
RemoveAt(s, at) == Slice(s, 1, at - 1) \o Slice(s, at + 1, Len(s))
RemoveFirstMatch(s, Test(_)) == LET at == SelectInSeq(s, Test) IN IF at = 0 THEN s ELSE RemoveAt(s, at)
RemoveFirst(s, x) == RemoveFirstMatch(s, LAMBDA other : other = x)
Cons(x, s) == <<x>> \o s
Snoc(x, s) == __Append(s, x)
Front(s) == SubSeq(s, 1, Len(s) - 1)
Last(s) == s[Len(s)]

IsPrefix(start, s) == Len(start) = 0 \/ (Len(start) <= Len(s) /\ start = SubSeq(s, 1, Len(start)))
IsStrictPrefix(start, s) == Len(start) < Len(s) /\ IsPrefix(start, s)
IsSuffix(end, s) == Len(end) = 0 \/ (Len(end) <= Len(s) /\ end = SubSeq(s, Len(s) - Len(end) + 1, Len(s)))
IsStrictSuffix(end, s) == Len(end) < Len(s) /\ IsSuffix(end, s)
Prefixes(s) == {Slice(s, 1, length) : length \in 0..Len(s)}
Suffixes(s) == {Slice(s, from, Len(s)) : from \in 1..(Len(s) + 1)}
LongestCommonPrefix(S) ==
  LET sample == CHOOSE s \in S : TRUE
      shared == {length \in 1..Len(sample) : \A s \in S : IsPrefix(SubSeq(sample, 1, length), s)}
  IN Slice(sample, 1, Latest(shared))
CommonPrefixes(S) == IF S = {} THEN {} ELSE Prefixes(LongestCommonPrefix(S))
\* Like %, but from 1 to b.
SeqMod(a, b) == ((a - 1) % b) + 1

FoldSeq(op(_, _), base, s) == __FoldSet(LAMBDA result, at : op(s[at], result), base, DOMAIN s)
FoldLeft(op(_, _), base, s) == __FoldLeft(op, base, s)
FoldRight(op(_, _), s, base) == __FoldRight(op, s, base)
FoldLeftDomain(op(_, _), base, s) == __FoldSet(op, base, 1..Len(s))
FoldRightDomain(op(_, _), s, base) == __FoldRight(op, __SetToSeq(1..Len(s)), base)

FlattenSeq(parts) == IF Len(parts) = 0 THEN parts ELSE __FoldLeft(\o, Head(parts), Tail(parts))
Zip(s, t) == [at \in (1..Len(s)) \cap (1..Len(t)) |-> <<s[at], t[at]>>]
\* Each element is wrapped in a sequence of its own.
Interleave(s, t) ==
  IF Len(s) # Len(t) THEN __Raise("Interleave needs sequences of one length")
  ELSE IF Len(s) = 0 THEN <<<<>>, <<>>>>
  ELSE [at \in 1..(2 * Len(s)) |-> <<IF at % 2 = 1 THEN s[(at + 1) \div 2] ELSE t[at \div 2]>>]
\* The runs of neighbouring elements.
SubSeqs(s) == UNION {Prefixes(rest) : rest \in Suffixes(s)}
\* Everything that is left after deleting some elements.
AllSubSeqs(s) == __FoldLeft(LAMBDA kept, x : kept \cup {Append(start, x) : start \in kept}, {<<>>}, s)
IndexFirstSubSeq(part, s) == CHOOSE at \in Occurrences(part, s) : TRUE
ReplaceSubSeqAt(at, new, old, s) == Slice(s, 1, at - 1) \o new \o Slice(s, at + Len(old), Len(s))
ReplaceFirstSubSeq(new, old, s) ==
  LET at == First(Occurrences(old, s)) IN IF at = 0 THEN s ELSE ReplaceSubSeqAt(at, new, old, s)
\* Replaces from the left, without overlaps. An empty `old` occurs before each element.
ReplaceAllSubSeqs(new, old, s) ==
  LET Step(done, at) ==
        IF at < done.next THEN done
        ELSE [text |-> done.text \o Slice(s, done.next, at - 1) \o new, next |-> at + Len(old)]
      last == __FoldSet(Step, [text |-> EmptyLike(s), next |-> 1], Occurrences(old, s) \cap (1..Len(s)))
  IN IF old = s THEN new ELSE last.text \o Slice(s, last.next, Len(s))
====
