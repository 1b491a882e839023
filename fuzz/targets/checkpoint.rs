//! The input is a checkpoint of `Seed.tla`. Its checksum is put right, so that changes reach the reader.

#![no_main]

use std::io::Cursor;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use primed_checker::{Limits, Saved, Search, Storage, Tuning};
use primed_engine::{CheckOptions, Checkpointing, Settings, World};
use primed_model::Request;
use primed_text::Sources;

const DIGEST: std::ops::Range<usize> = 24..56;
const MEMORY: usize = 256 << 20;

static WORLD: LazyLock<Arc<World>> = LazyLock::new(|| {
    let (mut sources, spec) = (Sources::default(), Path::new(env!("CARGO_MANIFEST_DIR")).join("Seed.tla"));
    let model = primed_tla::load(&mut sources, &Request { spec: Some(spec), ..Request::default() }).unwrap();
    primed_engine::prepare(model, Arc::new(sources), Settings::default())
});

fn is_accepted(file: &[u8], model: &[u8; 32], has_keys: bool) -> bool {
    let storage = Storage { has_keys, bitstate: None, folder: std::env::temp_dir() };
    let limits = Limits {
        workers: 1,
        in_turn: false,
        states: None,
        depth: None,
        memory: MEMORY,
        findings: 1,
        tuning: Tuning::default(),
    };
    let mut search = Search::new(storage, limits).unwrap();
    let is_accepted = Saved::read(Cursor::new(file), model).and_then(|saved| search.resume(saved, None)).is_ok();
    if is_accepted && let Some(last) = search.counts().distinct.checked_sub(1) {
        search.path(last).into_iter().for_each(|state| drop(search.state(state).unwrap()));
    }
    is_accepted
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let contents = &bytes[..bytes.len().saturating_sub(4)];
    let file = [contents, &crc32fast::hash(contents).to_le_bytes()].concat();
    let model = file.get(DIGEST).and_then(|digest| digest.try_into().ok()).unwrap_or_default();
    is_accepted(&file, &model, true);
    // The layout in the snapshot is only put to use by a search that goes on from it.
    if is_accepted(&file, &model, false) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("checkpoint"), &file).unwrap();
        let checkpointing = Checkpointing { save: None, resume: Some(folder.path().to_owned()), model };
        let options = CheckOptions { checkpointing, memory: MEMORY, max_states: Some(200), ..CheckOptions::default() };
        primed_engine::check(&WORLD, &options, &|_, _| ());
    }
});
