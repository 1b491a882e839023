//! On random protocols, what is proved for any size holds when the explicit search lists the states of several.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::Spec;

/// About the nodes `a` and `b`.
const FACTS: [&str; 16] = [
    r"a \in S",
    r"b \in S",
    r"S = Node",
    r"a = b",
    r"<<a, b>> \in R",
    r"<<b, a>> \in R",
    r"(\E p \in R : p[1] = a)",
    r"own = a",
    r#"own = "nobody""#,
    r"at[a] = 0",
    r"at[b] = 2",
    r"at[a] < at[b]",
    r"2 * Cardinality(S) > Cardinality(Node)",
    r"Cardinality(S) >= 3",
    r"Cardinality({n \in Node : at[n] > 0}) < Cardinality(S)",
    r"(\A n \in S : at[n] = 1)",
];
const UPDATES: [(&str, &[&str]); 4] = [
    ("S", &[r"S \cup {a}", r"S \ {b}", "{a}", r"{n \in S : at[n] > 0}", r"{p[2] : p \in R}"]),
    ("R", &["{<<a, b>>}", r"{p \in R : p[1] # a}", "{}"]),
    ("own", &["a", r#""nobody""#, r#"IF b \in S THEN b ELSE own"#]),
    (
        "at",
        &[
            "[at EXCEPT ![a] = (@ + 1) % 3]",
            "[at EXCEPT ![a] = at[b], ![b] = 0]",
            r"[n \in Node |-> IF n \in S THEN 1 ELSE at[n]]",
        ],
    ),
];

fn literals(count: usize, rng: &mut SmallRng) -> String {
    let facts: Vec<_> = FACTS.choose_multiple(rng, count).collect();
    let facts: Vec<_> = facts.iter().map(|fact| format!("{}({fact})", if rng.random() { "~" } else { "" })).collect();
    facts.join(r" /\ ")
}

fn protocol(rng: &mut SmallRng) -> String {
    let mut actions = String::new();
    for _ in 0..4 {
        actions += &format!("\n  \\/ {}", literals(rng.random_range(1..=2), rng));
        for (name, values) in UPDATES {
            let value = values.choose(rng).filter(|_| rng.random_ratio(2, 5)).unwrap_or(&name);
            actions += &format!(r" /\ {name}' = ({value})");
        }
    }
    let claims: String =
        (0..8).map(|at| format!("\nClaim{at} == \\A a, b \\in Node : ~({})", literals(2, rng))).collect();
    format!(
        "CONSTANT Node VARIABLES S, R, own, at\nInit == S = {{}} /\\ R = {{}} /\\ own = \"nobody\" /\\ at = [n \\in Node |-> 0]\n\
         Next == \\E a, b \\in Node : {actions}{claims}"
    )
}

#[test]
#[ignore = "it needs z3"]
fn random_proofs_hold_at_other_sizes() {
    let nodes =
        |size: usize| format!("--const 'Node={{{}}}'", [r#""n1""#, r#""n2""#, r#""n3""#, r#""n4""#][..size].join(","));
    let (mut proved, mut refuted) = (0, 0);
    for seed in 0..6 {
        let text = protocol(&mut SmallRng::seed_from_u64(seed));
        let spec = Spec::tla(&text);
        for claim in 0..8 {
            let result = spec.run(&format!("prove {} --any-size Node --invariant Claim{claim} --timeout 2", nodes(2)));
            refuted += usize::from(result["verdict"] == "invariant");
            let Some(inductive) = result["inductive_invariant"].as_str() else { continue };
            proved += 1;
            for size in 1..=4 {
                let inductive = shlex::try_quote(inductive).expect("a word");
                let found = spec.run(&format!("check {} --no-deadlock --invariant {inductive}", nodes(size)));
                assert_eq!(found["verdict"], "ok", "seed {seed}, claim {claim}, size {size}: {inductive}\n{text}");
            }
        }
    }
    assert!(proved >= 5 && refuted >= 5, "{proved} were proved, and {refuted} refuted");
}
