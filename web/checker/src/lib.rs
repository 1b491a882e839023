//! The checker as a WebAssembly module: one request in, and messages out until the answer.
//!
//! Each request gets a new instance, so nothing is kept between two, and a trap spoils nothing.

mod answer;
mod host;
mod page;
mod protocol;

use primed_system::STACK_BYTES;

use protocol::Message;

#[allow(unsafe_code, reason = "an export needs a fixed name, and the module has no other")]
#[unsafe(no_mangle)]
pub extern "C" fn serve() {
    std::panic::set_hook(Box::new(|panic| page::send(&Message::Panic { message: panic.to_string() })));
    stacker::grow(STACK_BYTES, || {
        page::send(&match serde_json::from_slice(&page::request()) {
            Ok(request) => answer::answer(&request),
            Err(error) => Message::Panic { message: format!("the request is malformed: {error}") },
        });
    });
}
