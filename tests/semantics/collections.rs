//! Parts with so many values that they are read key by key, and symmetries too large to list.

use crate::model::{Model, codes_of};

fn model(body: &str, config: &str) -> Model {
    Model::tla(body, &format!("INIT Init NEXT Next CHECK_DEADLOCK FALSE {config}"))
}

#[test]
fn a_queue_grows_and_shrinks_at_its_ends() {
    let body = r"VARIABLE q
Init == q = <<>>
Next == \/ Len(q) < 10 /\ (q' = Append(q, 0) \/ q' = q \o <<1>>)
        \/ q # <<>> /\ Head(q) \in {0, 1} /\ q' = Tail(q)";
    // Every string of up to ten bits. All but the longest have two successors, and all but the empty one a third.
    model(body, "").passes([2047, 1 + 2 * 1023 + 2046, 11]);
}

#[test]
fn keys_come_into_a_function_and_leave_it() {
    let body = r"VARIABLE f
Init == f = <<>>
Next == \/ \E k \in 11..17 : k \notin DOMAIN f /\ f' = f @@ (k :> 1)
        \/ \E k \in {k \in DOMAIN f : f[k] = 1} : f' = [f EXCEPT ![k] = @ + 1]
        \/ \E k \in DOMAIN f : f[k] = 2 /\ f' = [j \in DOMAIN f \ {k} |-> f[j]]
Sparse == Cardinality(DOMAIN f) < 7 \/ \E k \in DOMAIN f : f[k] = 1";
    // Each of seven keys goes round three values.
    model(body, "").passes([2187, 1 + 7 * 2187, 15]);
    model(body, "INVARIANT Sparse").fails("invariant", 15);
}

#[test]
fn a_missing_key_of_a_large_part_is_still_an_error() {
    let body = r"VARIABLE q
Init == q = <<>>
Next == Len(q) < 12 /\ \E bit \in {0, 1} : q' = Append(q, bit)
Peek == Len(q) = 11 /\ q[1] = 1 => q[12] = 0";
    assert_eq!(codes_of(&model(body, "INVARIANT Peek").fails("eval-error", 12)), ["outside-domain"]);
}

#[test]
fn a_group_of_many_millions_is_never_listed() {
    let body = r"CONSTANT P
VARIABLE stage
Init == stage = [p \in P |-> 0]
Next == \E p \in P : stage[p] < 2 /\ stage' = [stage EXCEPT ![p] = @ + 1]
Same == Permutations(P)";
    // Multisets of twelve out of three stages. On average, eight processes can move.
    model(body, "CONSTANT P = {a, b, c, d, e, f, g, h, i, j, k, l} SYMMETRY Same").passes([91, 1 + 8 * 91, 25]);
}

#[test]
fn values_that_look_alike_from_nearby_are_told_apart() {
    let body = r"CONSTANT P
VARIABLE links
Init == links = {}
Next == \E p, q \in P : p # q /\ {p, q} \notin links /\ links' = links \cup {{p, q}}
Same == Permutations(P)";
    // The graphs on six vertices, among them a ring and two triangles. On average, half of the 15 links are missing.
    model(body, "CONSTANT P = {a, b, c, d, e, f} SYMMETRY Same").passes([156, 1 + 15 * 156, 16]);
}

#[test]
fn a_tuple_of_variables_is_read_through_recursive_calls() {
    let body = r"VARIABLES low, high
Both == <<low, high>>
RECURSIVE Sum(_, _)
Sum(pair, n) == IF n = 0 THEN 0 ELSE pair[n] + Sum(pair, n - 1)
Init == low = 0 /\ high = 0
Next == Sum(Both, 2) < 60 /\ \E up \in {0, 1} : low' = Both[1] + up /\ high' = Both[2] + 1 - up";
    model(body, "").passes([61 * 62 / 2, 1 + 60 * 61, 61]);
}
