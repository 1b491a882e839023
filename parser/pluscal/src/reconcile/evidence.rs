//! What an old translation tells of how it was made, and of what has been edited since.

use rustc_hash::FxHashSet;

use super::Reconciler;
use crate::checksum::{self, Bullets};
use crate::layout::Block;
use crate::lexer;
use crate::meaning::{Entry, Meaning, TERMINATING, TERMINATION};
use crate::options::{Fairness, Options, Version};
use crate::translation::Translation;

/// What a checksum says of the text that it was taken over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Untouched,
    Edited,
    Unknown,
}

impl Reconciler<'_> {
    /// The standard translator takes the checksum with its flags, and we take it without them, as TLC does.
    pub(super) fn algorithm_state(&self, block: &Block, fresh: &Translation) -> State {
        let Some(sum) = &block.of_algorithm else { return State::Unknown };
        let fits = |found: &Translation| {
            [Bullets::Placed, Bullets::Unplaced].iter().any(|way| sum.value == Some(found.checksum(*way)))
        };
        match fits(fresh) || self.translate(&Options::default()).is_ok_and(|plain| fits(&plain)) {
            false => State::Edited,
            true if fresh.algorithm.is_fair => State::Unknown,
            true => State::Untouched,
        }
    }

    pub(super) fn translation_state(&self, block: &Block) -> State {
        match &block.of_translation {
            Some(sum) if sum.value == Some(checksum::of_translation(&self.text[block.body.clone()])) => {
                State::Untouched
            }
            Some(_) => State::Edited,
            None => State::Unknown,
        }
    }

    /// `-label` and `-labelRoot`, if the old translation has labels that the translator added.
    pub(super) fn labelling(&self, old: &Meaning) -> Options {
        let tokens = lexer::lex(self.text, self.module.file, self.keyword.span.end as usize);
        let words: FxHashSet<&str> = tokens.iter().map(|token| &*token.text).collect();
        let is_renamed = |name: &str| name.match_indices('_').any(|(at, _)| words.contains(&name[..at]));
        let added = old.0.iter().filter(|(name, Entry { text, .. })| {
            name.ends_with('1')
                && !words.contains(name.as_str())
                && !is_renamed(name)
                && text.contains(&format!("\"{name}\""))
        });
        let root = added.map(|(name, _)| &name[..name.len() - 1]).min_by_key(|root| root.len());
        let default = Options::default();
        let has_default =
            old.0.keys().any(|name| name.starts_with(&default.label_root) && !words.contains(name.as_str()));
        match root.filter(|_| !has_default) {
            Some(root) => Options { adds_labels: true, label_root: root.to_owned(), ..default },
            // An algorithm without `pc` keeps no trace of its labels.
            None => Options { adds_labels: has_default || !old.has("pc"), ..default },
        }
    }

    /// The algorithm as it would be translated if the old translation's shape shows an old version or `-noDoneDisjunct`.
    pub(super) fn in_the_manner_of(&self, old: &Meaning, flags: &Options, new: &Meaning) -> Option<Translation> {
        let mut shown = flags.clone();
        if ["pc", TERMINATION].iter().any(|name| old.has(name) && !new.has(name)) {
            shown.version = Version::EARLIEST;
        }
        if new.has(TERMINATING) || shown != *flags {
            shown.allows_done &= old.0.get("Next").is_none_or(|next| next.text.contains(r#"["vars"]"#));
        }
        (shown != *flags).then(|| self.translate(&shown).ok())?
    }

    /// The flag that would explain all the differences.
    pub(super) fn fairness_flag(
        &self,
        old: &Meaning,
        differences: &[String],
        options: &Options,
    ) -> Option<&'static str> {
        if differences != ["Spec"] || options.effective_fairness().is_some() {
            return None;
        }
        let explains = |fairness| {
            let other = self.translate(&Options { fairness: Some(fairness), ..options.clone() });
            other.is_ok_and(|other| Meaning::of(&other.units()).agrees_on(old, "Spec"))
        };
        [Fairness::Weak, Fairness::Strong, Fairness::Next]
            .into_iter()
            .find(|fairness| explains(*fairness))
            .map(Fairness::flag)
    }
}
