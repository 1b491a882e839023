//! A value in 32 bits.

use primed_model::Symbol;
use serde::{Deserialize, Serialize};

/// A node starts at a multiple of so many words, so that 30 bits can place one in 16 GiB.
pub(super) const ALIGNMENT: usize = 4;

/// A small value itself, or the place of a node. Equal values have equal references.
///
/// The lowest bit says whether it is a node, and the next whether there is a model value anywhere in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ref(pub u32);

/// What a reference stands for.
pub enum Referent {
    Nothing,
    Bool(bool),
    Int(i64),
    Str(Symbol),
    /// One that has no type.
    Model(Symbol),
    Node,
}

const NODE: u32 = 1;
const MODELS: u32 = 2;
const INTEGER: u32 = 4;
const STRING: u32 = 8;
const BOOLEAN: u32 = 12;
const TAG_BITS: u32 = 4;

impl Ref {
    pub const NOTHING: Self = Self(0);

    pub fn boolean(truth: bool) -> Self {
        Self(u32::from(truth) << TAG_BITS | BOOLEAN)
    }

    #[inline]
    pub fn integer(number: i64) -> Option<Self> {
        let shifted = i32::try_from(number).ok()?.checked_mul(1 << TAG_BITS)?;
        Some(Self(shifted.cast_unsigned() | INTEGER))
    }

    /// The key of a sequence's element, counted from 0. No node is so long that it would not fit.
    #[inline]
    pub fn index(at: usize) -> Self {
        Self((at as u32 + 1) << TAG_BITS | INTEGER)
    }

    pub fn string(symbol: Symbol) -> Option<Self> {
        Some(Self(symbol.0.checked_mul(1 << TAG_BITS)? | STRING))
    }

    pub fn model(symbol: Symbol) -> Option<Self> {
        Some(Self(symbol.0.checked_mul(1 << TAG_BITS)? | MODELS))
    }

    #[inline]
    pub fn is_node(self) -> bool {
        self.0 & NODE != 0
    }

    #[inline]
    pub fn has_models(self) -> bool {
        self.0 & MODELS != 0
    }

    #[inline]
    pub fn referent(self) -> Referent {
        match self.0 % (1 << TAG_BITS) {
            _ if self.is_node() => Referent::Node,
            MODELS => Referent::Model(Symbol(self.0 >> TAG_BITS)),
            INTEGER => Referent::Int((self.0.cast_signed() >> TAG_BITS).into()),
            STRING => Referent::Str(Symbol(self.0 >> TAG_BITS)),
            BOOLEAN => Referent::Bool(self.0 >> TAG_BITS != 0),
            _ => Referent::Nothing,
        }
    }

    /// That of a node whose first word is there.
    pub(super) fn of_node(position: usize, has_models: bool) -> Self {
        Self(((position / ALIGNMENT) as u32) << 2 | if has_models { MODELS } else { 0 } | NODE)
    }

    /// Of its node's first word.
    #[inline]
    pub(super) fn position(self) -> usize {
        (self.0 >> 2) as usize * ALIGNMENT
    }
}
