//! The clock of WebAssembly in a browser, where that of the standard library panics.

use std::ops::Add;
use std::time::Duration;

#[allow(unsafe_code, reason = "there is no other way to declare an import, and this one only returns a number")]
#[link(wasm_import_module = "page")]
unsafe extern "C" {
    /// Milliseconds since 1970, which never go back.
    safe fn now() -> f64;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(Duration);

impl Instant {
    pub const UNIX_EPOCH: Self = Self(Duration::ZERO);

    pub fn now() -> Self {
        Self(Duration::from_micros((now() * 1e3) as u64))
    }

    pub fn elapsed(&self) -> Duration {
        Self::now().0.saturating_sub(self.0)
    }
}

impl Add<Duration> for Instant {
    type Output = Self;

    fn add(self, time: Duration) -> Self {
        Self(self.0.saturating_add(time))
    }
}
