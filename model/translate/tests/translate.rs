//! Translations of small specs. Each must also load as TLA+, with its configuration.

use primed_model::Request;
use primed_text::Sources;
use primed_translate::{Translation, translate};

/// The translation, or the error's message and the text that it points at.
fn attempt(spec: &str, request: Request) -> Result<Translation, (String, String)> {
    let mut sources = Sources::default();
    sources.overlay("spec.qnt", spec);
    let request = Request { spec: Some("spec.qnt".into()), ..request };
    let model = primed_quint::load(&mut sources, &request).expect("the spec is valid Quint");
    let translation = translate(&model, &sources, &model.name)
        .map_err(|error| (error.message.clone(), error.span().map_or("", |span| sources.snippet(span)).to_owned()))?;

    let (module, config) = (format!("{}.tla", translation.name), format!("{}.cfg", translation.name));
    sources.overlay(&module, &translation.module);
    sources.overlay(&config, &translation.config);
    let request = Request { spec: Some(module.into()), config: Some(config.into()), ..Request::default() };
    if let Err(failure) = primed_tla::load(&mut sources, &request) {
        panic!("{}\n{:#?}", translation.module, failure.diagnostics);
    }
    Ok(translation)
}

fn both_files(spec: &str, request: Request) -> String {
    let translation = attempt(spec, request).expect("the spec can be translated");
    format!("{}\n{}", translation.module, translation.config)
}

fn stepping_to(value: &str) -> Result<Translation, (String, String)> {
    attempt(
        &format!("module m {{ var x: int\n action init = x' = 0\n action step = x' = {value} }}"),
        Request::default(),
    )
}

#[test]
fn a_spec_with_variants_fairness_and_an_action_shared_with_init() {
    let (invariants, properties) = (vec!["inv".into(), "log.trips <= 4".into()], vec!["live".into()]);
    let request = Request { invariants, properties, deadlock: Some(true), ..Request::default() };
    insta::assert_snapshot!(both_files(include_str!("specs/parcels.qnt"), request));
}

#[test]
fn where_the_languages_differ() {
    let request = Request { invariants: vec!["inv".into()], ..Request::default() };
    insta::assert_snapshot!(both_files(include_str!("specs/corners.qnt"), request));
}

#[test]
fn names_become_legal_and_unique() {
    let spec = "module counter { const by: int\n var n: int\n action start = n' = 0\n action add = n' = n + by }
        module TLC {
          import counter(by = 1) as A
          import counter(by = 2) as B
          val NEXT = Set(1).exists(A => Set(2).exists(A => A == 2))
          action init = all { A::start, B::start }
          action step = all { NEXT, A::add, B::add }
        }";
    insta::assert_snapshot!(both_files(spec, Request { main: Some("TLC".into()), ..Request::default() }));
}

#[test]
fn what_tlc_cannot_do_is_a_located_error() {
    let error = |what: &str, at: &str| Err((format!("{what} cannot be translated for TLC"), at.to_owned()));
    assert!(stepping_to("2147483647").is_ok());
    assert_eq!(stepping_to("x + 2147483648"), error("this integer", "2147483648"));
    assert_eq!(stepping_to(r#"Set("é", "\u{e9}").size()"#), error("this string", "\"é\""));
}

#[test]
fn a_long_expression_needs_no_large_stack() {
    let translation = stepping_to(&format!("{}x{}", "Set(".repeat(150), ").size()".repeat(150))).unwrap();
    assert_eq!(translation.module.matches("Cardinality").count(), 150);
}

#[test]
fn a_spec_without_variables_gets_one() {
    let translation = attempt("module m { action init = true\n action step = true }", Request::default()).unwrap();
    assert!(translation.module.contains("/\\ UNCHANGED placeholder"), "{}", translation.module);
    assert_eq!(translation.config, "INIT Init\nNEXT Next\nCHECK_DEADLOCK FALSE\n");
}
