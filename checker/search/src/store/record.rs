//! A successor as a few words: its key, the state if the key only stands for it, and its origin.

use primed_system::{Step, Successors};

#[derive(Clone, Copy, Default)]
enum Origin {
    /// One word: the place, and the parent, the action and the count of generated states from these bits on.
    Packed([u32; 3]),
    /// Three words.
    #[default]
    Plain,
}

/// That of all the records of one job.
#[derive(Clone, Copy, Default)]
pub(super) struct Form {
    pub key: usize,
    pub state: usize,
    origin: Origin,
}

impl Form {
    /// The shortest that suits these successors.
    pub fn of(successors: &Successors) -> Self {
        let ((key, state), most) = successors.bounds();
        let bits = |number: u64| u64::BITS - number.leading_zeros();
        let parent = bits(successors.len() as u64);
        let action = parent + bits(most.parent.into());
        let generated = action + bits(most.action.into());
        let fits = generated + bits(most.generated) < u64::BITS;
        Self { key, state, origin: if fits { Origin::Packed([parent, action, generated]) } else { Origin::Plain } }
    }

    #[inline(always)]
    pub fn stride(self) -> usize {
        self.key + self.state + if let Origin::Packed(_) = self.origin { 1 } else { 3 }
    }

    /// Calls `work` with this form. For the usual ones its size is a constant there, so that a record stays in registers.
    #[inline(always)]
    pub fn fixed<T>(self, work: impl FnOnce(Self) -> T) -> T {
        match (self.key, self.state, self.origin) {
            (1, 0, Origin::Packed(bits)) => work(Self { key: 1, state: 0, origin: Origin::Packed(bits) }),
            (2, 0, Origin::Packed(bits)) => work(Self { key: 2, state: 0, origin: Origin::Packed(bits) }),
            (3, 0, Origin::Packed(bits)) => work(Self { key: 3, state: 0, origin: Origin::Packed(bits) }),
            _ => work(self),
        }
    }

    /// Its place among the successors of its job, and the step to it.
    #[inline(always)]
    pub fn origin(self, record: &[u64]) -> (u32, Step) {
        let words = &record[self.key + self.state..];
        match self.origin {
            Origin::Packed([parent, action, generated]) => {
                let field = |start: u32, end: u32| ((words[0] & ((1 << end) - 1)) >> start) as u32;
                let (parent, place) = (field(parent, action), field(0, parent));
                (place, Step { parent, action: field(action, generated), generated: words[0] >> generated })
            }
            Origin::Plain => (
                words[0] as u32,
                Step { parent: words[1] as u32, action: (words[1] >> 32) as u32, generated: words[2] },
            ),
        }
    }

    #[inline(always)]
    pub fn write(self, record: &mut [u64], (key, state): (&[u64], &[u64]), place: u32, step: Step) {
        let (own_key, rest) = record.split_at_mut(self.key);
        let (own_state, origin) = rest.split_at_mut(self.state);
        for (own, words) in [(own_key, key), (own_state, state)] {
            if own.len() == words.len() {
                own.copy_from_slice(words);
            } else {
                own.iter_mut().enumerate().for_each(|(at, word)| *word = words.get(at).copied().unwrap_or(0));
            }
        }
        let [place, parent, action] = [place, step.parent, step.action].map(u64::from);
        match self.origin {
            Origin::Packed(bits) => {
                origin[0] = place | parent << bits[0] | action << bits[1] | step.generated << bits[2]
            }
            Origin::Plain => origin.copy_from_slice(&[place, action << 32 | parent, step.generated]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_keeps_an_origin_of_any_size() {
        let mut strides = Vec::new();
        for (parent, action, generated) in [(0, 0, 0), (9, 3, 1 << 54), (9, 3, 1 << 55), (u32::MAX, u32::MAX, u64::MAX)]
        {
            let mut successors = Successors::default();
            successors.add(&[7], &[], 0);
            successors.add_step(Step { parent, action, generated }, &[5, 6], &[4]);
            let form = Form::of(&successors);
            let mut record = vec![u64::MAX; form.stride()];
            form.write(&mut record, (&[5], &[4]), 1, Step { parent, action, generated });
            let (place, step) = form.origin(&record);
            assert_eq!((&record[..3], place), (&[5, 0, 4][..], 1));
            assert_eq!((step.parent, step.action, step.generated), (parent, action, generated));
            strides.push(form.stride());
        }
        assert_eq!(strides, [4, 4, 6, 6]);
    }
}
