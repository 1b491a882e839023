#![no_main]

#[allow(dead_code, reason = "the file also has the writer")]
#[path = "../../src/output/itf.rs"]
mod itf;

/// What the writer in that file takes from the command. The reader uses neither this nor `json`.
mod cli {
    pub struct TraceArgs {
        pub mbt: bool,
    }
}

mod json {
    pub fn loop_start(_: &primed_engine::Trace) -> Option<usize> {
        None
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(itf::read(&String::from_utf8_lossy(bytes)));
});
