//! How text groups into expressions.

use crate::{lowered, lowered_with};

const NAMES: &str = "EXTENDS Integers, Sequences\nVARIABLES a, b, c";

#[test]
fn operators_group_by_their_precedence() {
    for (text, expected) in [
        ("a + b * c", "Add(a, Mul(b, c))"),
        ("a - b - c", "Sub(Sub(a, b), c)"),
        ("-a ^ 2 + b", "Add(Neg(Pow(a, 2)), b)"),
        (r"~a = b /\ c /\ a", "And(Not(Eq(a, b)), c, a)"),
        (r"a \X b \X c", "Product(a, b, c)"),
        (r"(a \X b) \X c", "Product(Product(a, b), c)"),
        ("a.IN[b, c]'", "Prime(Apply(Apply(a, \"IN\"), Tuple(b, c)))"),
        (r"a\b", "Difference(a, b)"),
        (r"\hFF + \o17 + \b11", "Add(Add(255, 15), 3)"),
        ("∀ x ∈ ℕ : ⟨x⟩ ≠ a", "Forall(Naturals, NotEq(Tuple(x), a))"),
        ("WF_<<a, b>>(c) /\\ SF_a(b)", "And(WeakFair(c, Tuple(a, b)), StrongFair(b, a))"),
        ("[][a]_b => <><<a>>_b", "Implies(Always(StepOrStutter(a, b)), Eventually(ChangingStep(a, b)))"),
        (r"{x \in a : x}", "Filter(a, x)"),
        (r"{a \in b}", "Set(In(a, b))"),
        (r"{x : x, y \in a}", "SetMap(a, a, x)"),
        ("[a EXCEPT !.f[1, 2] = @]", "Except(a, \"f\", Tuple(1, 2), @)"),
        ("CASE a -> 1 [] b -> 2 [] OTHER -> 3", "Case(a, 1, b, 2, 3)"),
    ] {
        assert_eq!(lowered(NAMES, text), expected, "{text}");
    }
}

#[test]
fn a_bullet_ends_whatever_is_to_its_right() {
    let text = "/\\ \\E x \\in a : \\/ x\n                \\/ b\n/\\ IF a THEN b ELSE c\n=> a";
    assert_eq!(lowered(NAMES, text), "Implies(And(Exists(a, Or(x, b)), If(a, b, c)), a)");
}

#[test]
fn line_endings_tabs_and_comments_change_nothing() {
    let clean = lowered("VARIABLE a\nOp ==   /\\ a\n        /\\ \\/ a\n           \\/ ~a", "Op");
    let messy = "标题\r\n---- MODULE M ----\r\nVARIABLE a \\* 变量\r\nOp ==\t/\\ a\r\n(*注 释 *)/\\ \\/ a\r\n\t   \\/ ~a\r\n====\r\n尾 (*";
    assert_eq!(clean, "Op; Op == And(a, Or(a, Not(a)))");
    assert_eq!(lowered_with("", &[("M.tla", messy)], "Op"), clean);
}

#[test]
fn users_define_operators_of_every_fixity() {
    let body = "x ++ y == <<x, y>>\nx^+ == {x}\n-. x == ~x\nTwice(_ (+) _, x) == x \\oplus x";
    assert_eq!(
        lowered(body, "Twice(++, -1^+)"),
        "Twice(Lambda[x1, x2](++(x1, x2)), -.(^+(1))); Twice((+), x) == (+)(x, x); ++(x, y) == Tuple(x, y); \
         -.(x) == Not(x); ^+(x) == Set(x)"
    );
}

#[test]
fn proofs_are_skipped() {
    let body = "THEOREM T == ASSUME NEW x \\in {1} PROVE x = 1\n<1>1. CASE x = 2\n  <2> DEFINE d == 1\n  <2> QED BY DEF d\n\
        <1> QED BY <1>1, Unknown\nUSE DEF T\nAfter == 1";
    assert_eq!(lowered(body, "After"), "After; After == 1");
}

#[test]
fn parts_of_definitions_can_be_selected() {
    let body = "Op(p) == /\\ p\n         /\\ \\A x \\in {1} : LET d == <<p, x>> IN inner(x) :: {d}";
    assert_eq!(lowered(body, "Op(7)!1"), "7");
    assert_eq!(lowered(body, "Op(7)!2!1"), "Set(1)");
    assert_eq!(lowered(body, "Op(7)!inner(8)"), "Let[d](Set(d)); d == Tuple(7, 8)");
    assert_eq!(lowered(body, "Op(7)!2!(8)!d!>>"), "8");
}

#[test]
fn cycles_of_calls_are_marked() {
    let body = "RECURSIVE Even(_), Odd(_)\nEven(n) == Odd(n)\nOdd(n) == Even(n)\nf[x \\in {}] == f[x]";
    assert_eq!(lowered(body, "Even(1)"), "Even(1); rec Even(n) == Odd(n); Odd(n) == Even(n)");
    assert_eq!(lowered(body, "f"), "f; rec f == Function(Set, Apply(f, x))");
}

#[test]
fn the_repl_tells_declarations_from_expressions() {
    for line in ["x == 1", "F(a) == a", "a ++ b == a", r"f[x \in S] == x", "VARIABLE x", "EXTENDS Bags"] {
        assert!(primed_tla::is_declaration(line), "{line}");
    }
    for line in ["x = 1", "LET x == 1 IN x", "y + LET x == 1 IN x", "\"==\"", ""] {
        assert!(!primed_tla::is_declaration(line), "{line}");
    }
}
