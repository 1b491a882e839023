//! Files, strings, and what is wrong with them.

use primed::{Diagnostic, Spec, Verdict};

use crate::{LIFT, check, codes, gates, lift, load, tla};

fn place(diagnostic: &Diagnostic) -> Option<(&str, usize, usize)> {
    diagnostic.location.as_ref().and_then(|at| Some((at.file.to_str()?, at.line, at.column)))
}

fn distinct(spec: Spec) -> Option<u64> {
    let report = check(spec);
    assert_eq!(report.verdict, Verdict::Ok, "{report}");
    report.counts.map(|counts| counts.distinct)
}

#[test]
fn files_and_strings_go_together_and_nothing_is_written() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let path = |name: &str| folder.path().join(name);
    let size = |size: u8| format!("---- MODULE Size ----\nN == {size}\n====");
    let ring = "---- MODULE Ring ----\nEXTENDS Naturals, Size\nCONSTANT By\nVARIABLE at\n\
        Init == at = 0\nNext == at' = (at + By) % N\n====";
    let config = |by: u8| format!("INIT Init NEXT Next CONSTANT By = {by}");
    for (name, text) in
        [("Ring.tla", ring), ("Size.tla", &size(12)), ("Ring.cfg", &config(1)), ("Half.cfg", &config(2))]
    {
        std::fs::write(path(name), text).expect("a writable folder");
    }
    let saved = Spec::file(path("Ring.tla"));
    assert_eq!(distinct(saved.clone()), Some(12));
    assert_eq!(distinct(saved.clone().config_file(path("Half.cfg"))), Some(6));
    assert_eq!(distinct(saved.clone().config_text(config(3))), Some(4));
    assert_eq!(distinct(saved.module_text(path("Size.tla"), size(5))), Some(5));
    let wrapper = Spec::text("Top.tla", "---- MODULE Top ----\nEXTENDS Ring\n====").constant("By", "4");
    assert_eq!(distinct(wrapper.library(folder.path())), Some(3));
    assert_eq!(folder.path().read_dir().expect("a readable folder").count(), 4);
}

#[test]
fn quint_imports_strings_however_they_were_saved() {
    let main = "module other { val unused = 1 }\nmodule tower { import lift.* from \"./parts/lift\" }";
    let saved = format!("\u{feff}{}", LIFT.replace('\n', "\r\n"));
    assert_eq!(distinct(Spec::text("./all.qnt", main).module_text("./parts/lift.qnt", saved).main("tower")), Some(12));
}

#[test]
fn errors_are_located() {
    let error = tla("Sum == 1 + Totl").load().expect_err("a name is unknown");
    assert_eq!(
        (codes(&error.diagnostics), place(&error.diagnostics[0])),
        (vec!["unknown-name"], Some(("M.tla", 3, 12)))
    );
    assert!(format!("{error:?}").contains("Sum == 1 + Totl"));

    let error = gates("SPECIFICATION Spek").load().expect_err("a name is unknown");
    assert_eq!(place(&error.diagnostics[0]), Some(("M.cfg", 2, 15)));
    assert_eq!(error.diagnostics[0].help.as_deref(), Some("did you mean `Spec`?"));

    let error = Spec::text("lift.qnt", LIFT.replace("trips' = 0", "trips' = true")).load().expect_err("a wrong type");
    assert_eq!(place(&error.diagnostics[0]).map(|(file, line, _)| (file, line)), Some(("lift.qnt", 4)));

    let report = check(tla("VARIABLE n\nInit == n = 1\nNext == n' = <<2>>[n]"));
    assert_eq!((report.verdict, report.trace.steps.len()), (Verdict::Error, 2));
    assert_eq!(place(&report.diagnostics[0]).map(|(file, line, _)| (file, line)), Some(("M.tla", 5)));
}

#[test]
fn what_cannot_be_loaded_says_why() {
    for (spec, code) in [
        (Spec::file("no/such.tla"), "unreadable-file"),
        (Spec::file(""), "unknown-language"),
        (Spec::text("lift.txt", LIFT), "unknown-language"),
        (Spec::text("M.tla", ""), "missing-module-header"),
        (Spec::text("M.tla", " ".repeat(33 << 20)), "unreadable-file"),
        (tla(&format!("Deep == {}1{}", "(".repeat(20_000), ")".repeat(20_000))), "nested-too-deeply"),
        (lift().invariant("flor > 0"), "unknown-name"),
        // Were it ignored, the invariant would not be checked.
        (tla("Never == FALSE").module_text("m.config", "INVARIANT Never"), "usage"),
    ] {
        assert_eq!(spec.load().expect_err(code).diagnostics[0].code, code);
    }
    assert!(lift().config_text("INVARIANT none").load().is_err());
    assert_eq!(format!("{:?}", load(lift())), r#"Model { module: "lift", .. }"#);
}
