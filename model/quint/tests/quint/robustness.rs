//! Deep, long, cut and oddly encoded input.

use primed_model::{Goal, Request};
use primed_text::MAX_NESTING;

use crate::{analyze, codes, load, module};

const SAMPLE: &str = r#"module lib {
  const N: int
  type Slot[a] = Free | Held({ by: a, since: int })
  /// 每个座位一个槽
  var slots: int -> Slot[str]
  assume _ = N > 0
  pure def holder(slot: Slot[str]): str = match slot { | Held(h) => h.by | _ => "" }
  action init = slots' = 1.to(N).mapBy(_ => Free)
  action step = {
    nondet k = slots.keys().oneOf()
    val (who, when) = ("a", [0][0])
    if (holder(slots.get(k)) == who) slots' = slots else all { slots' = slots.set(k, Held({ by: who, since: when })) }
  }
}
module spec { import lib(N = 2).* export lib.* }"#;

fn loads(text: &str) -> bool {
    load(text, Request { goal: Goal::Test, ..Request::default() }).1.is_ok()
}

#[test]
fn line_ends_tabs_and_a_byte_order_mark_change_nothing() {
    let signatures = |text: &str| {
        assert!(load(text, Request::default()).1.is_ok());
        analyze(text).1.index.declarations.into_iter().map(|found| (found.signature, found.doc)).collect::<Vec<_>>()
    };
    assert_eq!(
        signatures(&format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n").replace("  ", "\t"))),
        signatures(SAMPLE)
    );
}

#[test]
fn every_cut_gives_a_model_or_a_located_error() {
    for (at, removed) in SAMPLE.char_indices() {
        for text in [SAMPLE[..at].to_owned(), format!("{}{}", &SAMPLE[..at], &SAMPLE[at + removed.len_utf8()..])] {
            let diagnostics = analyze(&text).1.diagnostics;
            assert!(diagnostics.iter().all(|found| found.span().is_some()), "{text}");
            assert!(diagnostics.is_empty() || !loads(&text), "{text}");
        }
    }
}

#[test]
fn nesting_is_accepted_up_to_the_limit() {
    let shapes = [
        ("(", ")"),
        ("not(", ")"),
        ("all { ", " }"),
        ("if (true) ", " else true"),
        ("Bool.forall(x => ", ")"),
        ("val v = ", "; v"),
    ];
    for (open, close) in shapes {
        let nested = |depth: usize| module(&format!("val it = {}true{}", open.repeat(depth), close.repeat(depth)));
        assert!(loads(&nested(MAX_NESTING - 10)), "{open}");
        assert_eq!(codes(&nested(MAX_NESTING * 10)), ["nested-too-deeply"], "{open}");
        assert!(!loads(&nested(200).replace("true", "true +")), "{open}");
    }
}

#[test]
fn long_chains_do_not_overflow_the_stack() {
    const LENGTH: usize = 10_000;
    for link in [" + 1", " ^ 1", ".iadd(1)"] {
        assert!(loads(&module(&format!("val it = 1{} > 0", link.repeat(LENGTH)))), "{link}");
    }
    assert!(loads(&module(&format!("val it = {}true", "val v = 1\n".repeat(LENGTH)))));
    assert!(loads(&module(&format!("var it: {}int", "int -> ".repeat(LENGTH)))));
    let chain: Vec<String> = (0..LENGTH).map(|n| format!("val v{n} = v{}", n + 1)).collect();
    assert!(loads(&module(&format!("{}\nval v{LENGTH} = true", chain.join("\n")))));
}
