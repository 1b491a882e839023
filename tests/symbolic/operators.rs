//! Each operator has, for all symbolic arguments at once, the values that the evaluator gives it.

use crate::Spec;

/// Of `a` and `b`. Multiples of 100 have too many possible values to be taken case by case.
const TLA: &[&str] = &[
    r"<<a + b, a - b, -a, a * b, a ^ 3, a < b, a <= b, a = b>>",
    r"IF b = 0 THEN 0 ELSE a \div b",
    r"IF b > 0 THEN <<a % b, (100 * a) \div 7, (100 * a) % 7, a \div -3>> ELSE <<>>",
    r"2 ^ (a % 5) + Cardinality(a..b)",
    r"Cardinality({100 * a, 100 * b, 300} \cup {100 * (a + b)})",
    r"({100 * a, 100 * b} \ {200}) \cap (-500..500)",
    r"CHOOSE n \in {100 * a, 100 * b, 0, 700} : n > -300",
    r"CHOOSE p \in {<<100 * a, 1>>, <<100 * b, 0>>} : TRUE",
    r"CHOOSE S \in {{n \in 0..9 : n < a}, {n \in 0..9 : n > b}} : TRUE",
    r"Digits({100 * a, 100 * b, 300})",
    r"{n + a : n \in {m \in 1..4 : m > b}}",
    r"UNION {{100 * a}, {100 * b, 0}}",
    r"<<100 * a \in Nat \ {200}, {a, b} \subseteq 0..9, {a} \in SUBSET Nat, a..b \subseteq Nat>>",
    r"<<[k |-> a] \in [k : Nat], <<a, b>> \in Nat \X Int, <<a>> \in Seq(Nat), a \in {n \in Nat : n % 2 = 0}>>",
    r"Cardinality(SUBSET {n \in 1..3 : n < a}) + Cardinality([{n \in 1..2 : n < b} -> {0, a % 2}])",
    r"(100 * a :> 1) @@ (100 * b :> 2) @@ (0 :> 3)",
    r"[[n \in {100 * a, 0} |-> n + 1] EXCEPT ![100 * b] = @ * 2]",
    r"[<<1, <<2, 3>>>> EXCEPT ![2][a] = b]",
    r"SetToBag({a % 2}) (+) SetToBag({b % 2}) (-) SetToBag({1})",
    r"SubSeq(<<1, 2, 3, 4>>, 1 + (a % 3), b % 5) \o SelectSeq(<<a, b, 1>>, LAMBDA n : n > 0)",
    r"LET s == [i \in 1..(a % 3) |-> i * b] IN IF s = <<>> THEN <<Len(s)>> ELSE Append(Tail(s), Head(s))",
    r"CASE a > 3 -> ToString(b % 2) [] a > b -> ToString(a > 0) [] OTHER -> ToString(0)",
    r"<<\A n \in 1..3 : n * a > b, \E n \in {100 * a, 5} : n = 100 * b>>",
    r"Triangle[a % 4] + Steps(b % 6)",
];

const QUINT: &[&str] = &[
    "if (b == 0) (0, 0) else (a / b, a % b)",
    "((100 * a) / 7, (100 * a) % 7, (100 * a) / -7, (100 * a) % -7)",
    "Set(100 * a, 100 * b, 300).fold(0, (sum, n) => 2 * sum + n)",
    "Map(100 * a -> 1, 100 * b -> 2).put(0, 3)",
    "Set((100 * a, 1), (100 * b, 2)).setToMap().keys()",
    "[a, b, 3].select(n => n > 0).append(7).replaceAt(0, b).foldl(0, (sum, n) => 2 * sum - n)",
    "[1, 2, 3].slice((a * a) % 3, 3).concat(range(0, (b * b) % 3)).indices()",
    "[a, b].nth((a * a) % 2) + Set(100 * b).getOnlyElement()",
    "match (if (a > b) Some(a) else None) { | Some(n) => Some(n * b) | None => None }",
    "{ ...{ p: a, q: b }, p: Set(a > 0, b > 0).size() }",
];

fn all_agree(solver: &str) {
    let check = |spec: Spec, expression: &str| {
        let result = spec.run(&format!("check --symbolic --solver {solver} --max-steps 0 --invariant Same"));
        assert_eq!(result["verdict"], "ok", "{expression} gave {result:#}");
        spec.expect(&format!("check --symbolic --solver {solver} --max-steps 0 --invariant Alike"), "invariant", 1);
    };
    for expression in TLA {
        let spec = Spec::tla(&format!(
            r"VARIABLES x, y
            RECURSIVE Digits(_), Steps(_)
            Digits(S) == IF S = {{}} THEN 0 ELSE LET n == CHOOSE m \in S : TRUE IN n + 2 * Digits(S \ {{n}})
            Steps(n) == IF n = 0 THEN 0 ELSE 1 + Steps(n - 1)
            Triangle[n \in Nat] == IF n = 0 THEN 0 ELSE n + Triangle[n - 1]
            F(a, b) == {expression}
            Table == [a \in -4..4 |-> [b \in -4..4 |-> F(a, b)]]
            Init == x \in -4..40 /\ y \in -40..4 /\ x <= 4 /\ y >= -4
            Next == UNCHANGED <<x, y>>
            Same == \A a, b \in -4..4 : x = a /\ y = b => F(x, y) = Table[a][b]
            Alike == F(x, y) = Table[1][1]"
        ));
        check(spec, expression);
    }
    for expression in QUINT {
        let spec = Spec::quint(&format!(
            "type Option = Some(int) | None
            var x: int
            var y: int
            pure def f(a, b) = {expression}
            action init = {{
              nondet a = (-4).to(40).oneOf()
              nondet b = (-40).to(4).oneOf()
              all {{ a <= 4, b >= -4, x' = a, y' = b }}
            }}
            action step = all {{ x' = x, y' = y }}
            val Same = tuples((-4).to(4), (-4).to(4)).forall(((a, b)) => (x == a and y == b) implies f(x, y) == f(a, b))
            val Alike = f(x, y) == f(1, 1)"
        ));
        check(spec, expression);
    }
}

#[test]
fn operators_agree_with_the_evaluator() {
    all_agree("builtin");
}

#[test]
#[ignore = "it needs z3 and cvc5"]
fn operators_agree_with_the_evaluator_under_other_solvers() {
    ["z3", "cvc5"].into_iter().for_each(all_agree);
}
