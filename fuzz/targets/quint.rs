#![no_main]

mod spans;

use primed_quint_parser::ast::Ast;
use primed_quint_parser::{Input, parse_declarations, parse_expression, parse_file};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = &*String::from_utf8_lossy(bytes);
    let (input, mut errors) = (Input { file: spans::file_of(text), text }, Vec::new());
    parse_file(&mut Ast::default(), input, &mut errors);
    parse_declarations(&mut Ast::default(), input, &mut errors);
    parse_expression(&mut Ast::default(), input, &mut errors);
    spans::assert_within(text, errors);
});
