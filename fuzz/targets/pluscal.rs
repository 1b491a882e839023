#![no_main]

mod spans;

use primed_pluscal::{Options, reconcile, rewrite};
use primed_text::Diagnostic;
use primed_tla_parser::parse_file;

fn check(text: &str) -> Vec<Diagnostic> {
    let mut module = parse_file(text, spans::file_of(text)).remove(0);
    reconcile(text, &mut module);
    spans::assert_within(text, module.diagnostics.clone());
    module.diagnostics
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = &*String::from_utf8_lossy(bytes);
    let was_clean = check(text).is_empty();
    match rewrite(text, spans::file_of(text), &Options::default()) {
        Ok(edit) => {
            let after = check(&String::from_utf8_lossy(&edit.apply(text.as_bytes())));
            assert!(!was_clean || after.iter().all(|found| !found.code.0.ends_with("-translation")), "{after:?}");
        }
        Err(errors) => spans::assert_within(text, errors),
    }
});
