//! Large arrays whose memory goes back to the system as soon as they are dropped.
//!
//! The allocator would keep it for a while, and so hold an old array and its successor together.

use bytemuck::Pod;
use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;

fn in_whole_pages(bytes: usize) -> usize {
    if bytes < HUGE_PAGE { bytes } else { bytes.next_multiple_of(HUGE_PAGE) }
}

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
        let bytes = in_whole_pages(len * size_of::<T>());
        match (bytes >= LEAST_MAPPED).then(|| MmapMut::map_anon(bytes)) {
            Some(Ok(map)) => {
                #[cfg(target_os = "linux")]
                drop((bytes >= HUGE_PAGE).then(|| map.advise(memmap2::Advice::HugePage)));
                Self::Mapped(map)
            }
            _ => Self::Allocated(vec![T::zeroed(); len]),
        }
    }

    /// Makes it as [`Self::zeroed`] would. Where it can it keeps its pages, since the system is slow to give new ones.
    pub fn clear_for(&mut self, len: usize) {
        #[cfg(target_os = "linux")]
        if let Self::Mapped(map) = self
            && (HUGE_PAGE..=len * size_of::<T>()).contains(&map.len())
        {
            let (old, anywhere) = (map.len(), memmap2::RemapOptions::new().may_move(true));
            #[allow(unsafe_code)]
            // SAFETY: only a map of a file can reach past what backs it, and this one is anonymous.
            if unsafe { map.remap(in_whole_pages(len * size_of::<T>()), anywhere) }.is_ok() {
                return map[..old].fill(0);
            }
        }
        // The old one goes first.
        *self = Self::default();
        *self = Self::zeroed(len);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cleared_array_is_like_a_new_one() {
        let mut array = Array::<u64>::default();
        for len in [5, 20_000, 300_000, 600_000, 600_001, 300_000, 7] {
            array.clear_for(len);
            assert!(*array == *Array::<u64>::zeroed(len), "{len}");
            array.fill(1);
        }
    }
}
