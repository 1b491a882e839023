//! Valid specs, and the types that are inferred for them.

use std::path::Path;

use crate::{SPEC, analyze, codes, module, render, sources};

#[track_caller]
fn signature(body: &str, expected: &str) {
    let (sources, analysis) = analyze(&module(body));
    assert_eq!(render(&sources, &analysis.diagnostics), "");
    let found = analysis.index.declarations.iter().find(|declaration| declaration.name == "it");
    assert_eq!(found.map(|declaration| declaration.signature.as_str()), Some(expected));
}

#[test]
fn definitions_are_polymorphic() {
    signature("def same(x) = x\nval it = (same(1), same(\"a\"))", "val it: (int, str)");
    signature("val it = { def wrap(x) = [x]; (wrap(1), wrap(true)) }", "val it: (List[int], List[bool])");
    signature("def it(f, items) = items.map(f)", "def it(f: (a) => b, items: Set[a]): Set[b]");
    assert_eq!(codes(&module("def both(f) = (f(1), f(true))")), ["type-mismatch"]);
}

#[test]
fn records_and_tuples_may_have_more_than_is_read() {
    signature("def it(r) = r.a + r.b", "def it(r: { a: int, b: int, ... }): int");
    signature("def bump(r) = { ...r, n: r.n + 1 }\nval it = bump({ n: 1, s: \"\" }).s", "val it: str");
    signature("def second(t) = t._2\nval it = second((1, true, 3))", "val it: bool");
    signature(
        "type Keyed[r] = { key: int | r }\nval k: Keyed[{ v: str }] = { key: 1, v: \"\" }\nval it = k.v",
        "val it: str",
    );
}

#[test]
fn sum_types_take_parameters() {
    let maybe = "type Maybe[a] = Just(a) | Nothing\n";
    signature(&format!("{maybe}val it = Set(Just(1), Nothing)"), "val it: Set[Maybe[int]]");
    signature(&format!("{maybe}val it: Maybe = Just(1)"), "val it: Maybe[int]");
    signature(&format!("{maybe}val it = match Just(\"a\") {{ | Just(s) => s | _ => \"\" }}"), "val it: str");
    signature(&format!("{maybe}val it = matchVariant(Just(1), \"Just\", n => n, \"Nothing\", _ => 0)"), "val it: int");
}

#[test]
fn patterns_take_values_apart() {
    signature("val (_, it) = (1, \"a\")", "val it: str");
    signature("val { it } = { it: true, other: 1 }", "val it: bool");
    signature("val it = Set((1, \"a\")).map(((n, s)) => s)", "val it: Set[str]");
}

#[test]
fn order_of_declarations_does_not_matter() {
    signature("val it = later\nvar later: Id\ntype Id = int", "val it: Id");
}

#[test]
fn a_local_definition_ends_where_its_user_begins() {
    signature("def it(b) = {\n  val a = b\n  (a, 1)\n}", "def it(b: a): (a, int)");
    signature("val it = {\n  val a = 1\n  [a]\n}", "val it: List[int]");
    signature("val it = {\n  val a = 1\n  -a\n}", "val it: int");
}

#[test]
fn actions_may_be_part_of_temporal_formulas() {
    let body = "var n: int\naction put_(k) = n' = k\n\
                temporal it = put_(0) and always(Set(1).exists(k => put_(k)).orKeep(n)) and weakFair(put_(1), n)";
    signature(body, "temporal it: bool");
}

#[test]
fn imported_names_pass_on_only_if_exported() {
    let chain = |middle: &str| {
        format!("module a {{ val x = 1 }}\nmodule b {{ {middle} }}\nmodule c {{ import b.*\nval y = x }}")
    };
    assert_eq!(codes(&chain("import a.*")), ["unknown-name"]);
    assert!(codes(&chain("import a.*\nexport a.*")).is_empty());
    assert!(codes(&chain("import a as A\nexport A.x")).is_empty());
}

#[test]
fn a_file_is_read_once_under_any_spelling() {
    let mut sources = sources(&module("import a.* from \"./lib/a\"\nimport b.* from \"b\"\nval sum = x + y"));
    sources.overlay("lib/a.qnt", "module a { import b.y from \"../b\"\nval x = y }");
    sources.overlay("b.qnt", "module b { val y = 1 }");
    assert_eq!(primed_quint::analyze(&mut sources, Path::new(SPEC)).diagnostics, []);
    assert_eq!(sources.files().count(), 3);
}

#[test]
fn parsing_alone_reads_no_imports() {
    let parse = |body| primed_quint::parse(&mut sources(&module(body)), Path::new(SPEC)).len();
    assert_eq!(parse("import a.* from \"absent\"\nval x = 1 + true"), 0);
    assert_eq!(parse("val x = "), 1);
}
