#![no_main]

mod spans;

use primed_tla_parser::{parse_declarations, parse_expression, parse_file};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = &*String::from_utf8_lossy(bytes);
    let file = spans::file_of(text);
    spans::assert_within(text, parse_file(text, file).into_iter().flat_map(|module| module.diagnostics));
    spans::assert_within(text, parse_declarations(text, file).diagnostics);
    spans::assert_within(text, parse_expression(text, file).diagnostics);
});
