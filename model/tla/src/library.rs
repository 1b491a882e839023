//! The modules inside the binary. Each is parsed only when a spec uses it.

use primed_text::FileId;
use primed_tla_parser::ast::{Unit, Visibility};

macro_rules! modules {
    ($($name:ident)*) => {
        &[$((stringify!($name), include_str!(concat!("../library/", stringify!($name), ".tla")))),*]
    };
}

/// The most used come first, since a hint names the first that defines an operator.
const MODULES: &[(&str, &str)] = modules! {
    Naturals Integers Reals RealTime Sequences FiniteSets TLC Bags TLCExt Randomization Json Toolbox Folds
    Functions FiniteSetsExt SequencesExt BagsExt Bitwise Combinatorics Relation Graphs UndirectedGraphs
    DyadicRationals CSV IOUtils SVG GraphViz VectorClocks Quorum Apalache Variants Option TLAPS NaturalsInduction
    WellFoundedInduction FiniteSetTheorems BagsTheorems SequenceTheorems SequencesExtTheorems
    FiniteSetsExtTheorems FoldsTheorems FunctionTheorems GraphTheorems QuorumTheorems
};

pub fn names() -> impl Iterator<Item = &'static str> {
    MODULES.iter().map(|(name, _)| *name)
}

pub fn text(module: &str) -> Option<&'static str> {
    MODULES.iter().find(|(name, _)| *name == module).map(|(_, text)| *text)
}

/// `file` only fills the spans of a tree that is thrown away.
pub fn module_defining(operator: &str, file: FileId) -> Option<&'static str> {
    let defines =
        |unit: &Unit| matches!(unit, Unit::Definition(Visibility::Exported, found) if found.name.text == operator);
    let trees = |text| primed_tla_parser::parse_file(text, file).into_iter().filter_map(|parsed| parsed.tree);
    let mut candidates = MODULES.iter().filter(|(_, text)| text.contains(operator));
    candidates.find(|(_, text)| trees(text).any(|module| module.units.iter().any(defines))).map(|(name, _)| *name)
}

/// The operators of a module that TLC takes from Java, whatever the module's text says.
pub enum Natives {
    All,
    Only(&'static [&'static str]),
}

impl Natives {
    pub fn contains(&self, operator: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(operators) => operators.contains(&operator),
        }
    }
}

pub fn native_operators(module: &str) -> Option<Natives> {
    Some(match module {
        "Naturals" | "Integers" | "Sequences" | "FiniteSets" | "Bags" | "TLC" | "TLCExt" | "Randomization" => {
            Natives::All
        }
        "Json" | "CSV" | "IOUtils" => Natives::All,
        "SVG" => Natives::Only(&["SVGElemToString", "NodeOfRingNetwork", "NodesOfDirectedMultiGraph"]),
        "GraphViz" => Natives::Only(&["DotDiGraph"]),
        _ => return None,
    })
}

/// The names that TLC meets in its own text of a standard module, in order. They decide where a string
/// such as "n" sorts if the user's first mention of it is in a module that is parsed later.
pub fn words_in_tlc(module: &str) -> Option<&'static str> {
    Some(match module {
        "Naturals" => "Naturals Nat a b n",
        "Integers" => "Integers Naturals Int a",
        "Sequences" => "Sequences Naturals Seq S n Nat Len s t i Append e Head Tail SubSeq m SelectSeq Test F",
        "FiniteSets" => "FiniteSets Naturals Sequences IsFiniteSet S seq Seq s n Len Cardinality CS T x",
        "TLC" => {
            "TLC Naturals Sequences FiniteSets Print out val PrintT Assert v JavaTime n Nat TLCGet i \
            TLCSet d e x f g Permutations S w SortSeq s Op Perm p Len j RandomElement Any ToString a b \
            TLCEval"
        }
        "Bags" => {
            "Bags TLC Naturals IsABag B n Nat BagToSet SetToBag S e BagIn EmptyBag B1 B2 d Sum f DSum elt \
            BagUnion SubBag RemoveFromDom x y Combine BagSet i Biggest Range r s RSB BB BagOfAll F \
            BagCardinality CopiesIn"
        }
        _ => return None,
    })
}
