//! The hint that some memory will soon be read.

use std::sync::atomic::{AtomicU64, Ordering};

/// A plain load would hold up everything after it. `docs/performance.md` has the gain.
#[inline(always)]
pub fn prefetch<T: Copy>(place: &T) {
    hint(place, || *place);
}

#[inline(always)]
pub fn prefetch_atomic(place: &AtomicU64) {
    hint(place, || place.load(Ordering::Relaxed));
}

/// A processor without an instruction for it reads the place.
#[inline(always)]
fn hint<T, V>(place: &T, read: impl FnOnce() -> V) {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    // SAFETY: every x86-64 processor has SSE, and a prefetch changes nothing that a program can see.
    unsafe {
        std::arch::x86_64::_mm_prefetch(std::ptr::from_ref(place).cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    _ = place;
    if cfg!(not(target_arch = "x86_64")) {
        std::hint::black_box(read());
    }
}

/// The same for a whole list. The processor's own guesses stop at the end of each page.
#[inline]
pub fn prefetch_all<T: Copy>(list: &[T]) {
    const LINE: usize = 64;
    list.iter().step_by((LINE / size_of::<T>()).max(1)).for_each(prefetch);
}
