//! Large arrays whose memory goes back to the system as soon as they are dropped.
//!
//! The allocator would keep it for a while, and so hold an old array and its successor together.

use bytemuck::Pod;
use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;

pub(crate) enum Array<T> {
    Mapped(MmapMut),
    /// For a small array, or where the system refuses.
    Allocated(Vec<T>),
}

impl<T> Default for Array<T> {
    fn default() -> Self {
        Self::Allocated(Vec::new())
    }
}

impl<T: Pod> Array<T> {
    /// At least so long: a large one takes in the rest of its last huge page. An item's size must be a power of two.
    pub fn zeroed(len: usize) -> Self {
        const LEAST_MAPPED: usize = 64 << 10;
        let bytes = len * size_of::<T>();
        let whole = if bytes < HUGE_PAGE { bytes } else { bytes.next_multiple_of(HUGE_PAGE) };
        match (bytes >= LEAST_MAPPED).then(|| MmapMut::map_anon(whole)) {
            Some(Ok(map)) => {
                #[cfg(target_os = "linux")]
                drop((bytes >= HUGE_PAGE).then(|| map.advise(memmap2::Advice::HugePage)));
                Self::Mapped(map)
            }
            _ => Self::Allocated(vec![T::zeroed(); len]),
        }
    }

    /// Asks for all its memory now. A page that is read before it is written is mapped twice, and the second time
    /// interrupts every core of the process.
    pub fn populate(&self) {
        #[cfg(target_os = "linux")]
        if let Self::Mapped(map) = self {
            drop(map.advise(memmap2::Advice::PopulateWrite));
        }
    }
}

impl<T: Pod> std::ops::Deref for Array<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Mapped(map) => bytemuck::cast_slice(map),
            Self::Allocated(items) => items,
        }
    }
}

impl<T: Pod> std::ops::DerefMut for Array<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Mapped(map) => bytemuck::cast_slice_mut(map),
            Self::Allocated(items) => items,
        }
    }
}
