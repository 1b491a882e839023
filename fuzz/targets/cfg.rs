#![no_main]

mod spans;

use primed_tla_parser::config::{find_block, parse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = &*String::from_utf8_lossy(bytes);
    for range in [0..text.len()].into_iter().chain(find_block(text, "Spec")) {
        spans::assert_within(text, parse(text, spans::file_of(text), range).err());
    }
});
