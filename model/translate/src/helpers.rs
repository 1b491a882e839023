//! Quint's built-ins that TLA+ lacks. A translation carries only those that it uses.

use std::collections::BTreeSet;

macro_rules! helpers {
    ($($name:ident $(needs $($needed:ident),+)? = $text:literal;)*) => {
        /// Each comes after those that it needs.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Helper { $($name),* }

        impl Helper {
            pub fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name)),* }
            }

            pub fn text(self) -> &'static str {
                match self { $(Self::$name => $text),* }
            }

            pub fn add_to(self, used: &mut BTreeSet<Helper>) {
                used.insert(self);
                match self { $(Self::$name => { $($(Self::$needed.add_to(used);)+)? })* }
            }
        }

        pub fn names() -> impl Iterator<Item = &'static str> {
            [$(stringify!($name)),*].into_iter()
        }
    };
}

helpers! {
    TruncDiv = r"\* Quint's division rounds towards zero, and \div rounds down.
TruncDiv(a, b) ==
  LET abs(n) == IF n < 0 THEN -n ELSE n
  IN IF (a < 0) = (b < 0) THEN abs(a) \div abs(b) ELSE -(abs(a) \div abs(b))";

    TruncMod needs TruncDiv = r"TruncMod(a, b) == a - b * TruncDiv(a, b)";

    MapSet = r#"\* EXCEPT alone would ignore a missing key.
MapSet(map, key, value) ==
  IF key \in DOMAIN map THEN [map EXCEPT ![key] = value] ELSE Assert(FALSE, <<"no such key", key>>)"#;

    MapSetBy needs MapSet = r"MapSetBy(map, key, change(_)) == MapSet(map, key, change(map[key]))";

    MapPut = r"MapPut(map, key, value) == (key :> value) @@ map";

    MapOfPairs = r"MapOfPairs(pairs) ==
  [key \in {pair[1] : pair \in pairs} |-> (CHOOSE pair \in pairs : pair[1] = key)[2]]";

    ListReplace = r#"\* Quint counts a list's elements from 0.
ListReplace(list, index, value) ==
  IF index + 1 \in DOMAIN list THEN [list EXCEPT ![index + 1] = value] ELSE Assert(FALSE, <<"no such index", index>>)"#;

    ListSlice = r#"ListSlice(list, start, end) ==
  IF 0 <= start /\ start <= end /\ end <= Len(list)
  THEN SubSeq(list, start + 1, end)
  ELSE Assert(FALSE, <<"no such slice", start, end>>)"#;

    ListRange = r"ListRange(start, end) == [i \in 1..(end - start) |-> start + i - 1]";

    ListsUpTo = r"ListsUpTo(set, length) == UNION {[1..n -> set] : n \in 0..length}";

    EqualsInfinite = r"\* TLC cannot compare a finite set with Nat or Int.
EqualsInfinite(set, infinite) == ~IsFiniteSet(set) /\ set = infinite";

    OnlyElement = r#"OnlyElement(set) ==
  IF Cardinality(set) = 1 THEN CHOOSE x \in set : TRUE ELSE Assert(FALSE, <<"not one element", set>>)"#;

    Iterate = r"\* Applies step to start, count times. Halving the count keeps TLC's stack shallow, and binding a name
\* to the element of a set makes TLC evaluate it once.
Iterate(step(_), start, count) ==
  LET RECURSIVE from(_, _)
      from(state, n) ==
        CASE n = 0 -> {state}
          [] n = 1 -> {step(state)}
          [] OTHER -> UNION {UNION {from(middle, n - half) : middle \in from(state, half)} : half \in {n \div 2}}
  IN CHOOSE result \in UNION {from(state, n) : state \in {start}, n \in {count}} : TRUE";

    FoldList needs Iterate = r"FoldList(op(_, _), start, list) ==
  LET step(s) == <<op(s[1], Head(s[2])), Tail(s[2])>>
  IN Iterate(step, <<start, list>>, Len(list))[1]";

    FoldListRight needs Iterate = r"FoldListRight(op(_, _), list, start) ==
  LET step(s) == <<op(s[2][Len(s[2])], s[1]), SubSeq(s[2], 1, Len(s[2]) - 1)>>
  IN Iterate(step, <<start, list>>, Len(list))[1]";

    FoldOverSet needs Iterate = r"FoldOverSet(op(_, _), start, set) ==
  LET step(s) == LET first == CHOOSE x \in s[2] : TRUE IN <<op(s[1], first), s[2] \ {first}>>
  IN Iterate(step, <<start, set>>, Cardinality(set))[1]";
}
