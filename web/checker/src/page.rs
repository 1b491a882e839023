//! The module's imports, which with the clock are all that it can reach.

#![allow(unsafe_code, reason = "bytes can cross to JavaScript only by their address")]

use crate::protocol::Message;

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    safe fn request_length() -> usize;
    fn read_request(into: *mut u8);
    fn write_message(start: *const u8, length: usize);
}

pub fn request() -> Vec<u8> {
    let mut bytes = vec![0; request_length()];
    // SAFETY: The page writes as many bytes as it has just announced.
    unsafe { read_request(bytes.as_mut_ptr()) };
    bytes
}

pub fn send(message: &Message) {
    let bytes = serde_json::to_vec(message).expect("a message is plain data");
    // SAFETY: The page reads only these bytes, and does so before it returns.
    unsafe { write_message(bytes.as_ptr(), bytes.len()) };
}
