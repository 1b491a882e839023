//! The modules inside the binary. Each is parsed only when a spec uses it.

use primed_text::FileId;
use primed_tla_parser::ast::{Unit, Visibility};

macro_rules! modules {
    ($($name:ident)*) => {
        &[$((stringify!($name), include_str!(concat!("../library/", stringify!($name), ".tla")))),*]
    };
}

/// TLC's own modules come first, up to `Folds`, since a hint names the first that defines an operator.
const MODULES: &[(&str, &str)] = modules! {
    Naturals Integers Reals RealTime Sequences FiniteSets TLC Bags TLCExt Randomization Json Toolbox _Possible Folds
    Functions FiniteSetsExt SequencesExt BagsExt Bitwise Combinatorics Relation Graphs UndirectedGraphs
    DyadicRationals CSV IOUtils SVG GraphViz VectorClocks Quorum Apalache Variants Option TLAPS NaturalsInduction
    WellFoundedInduction FiniteSetTheorems BagsTheorems SequenceTheorems SequencesExtTheorems
    FiniteSetsExtTheorems FoldsTheorems FunctionTheorems GraphTheorems QuorumTheorems
};

/// Whether the module comes with TLC itself.
pub fn is_standard(module: &str) -> bool {
    names().take_while(|name| *name != "Folds").any(|name| name == module)
}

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

/// Whether an argument counts towards the level of a call. TLC takes levels from the published text of an operator,
/// which for those that it implements in Java often leaves a parameter out.
pub fn counts_towards_level(module: &str, operator: &str, position: usize) -> bool {
    match (module, operator) {
        ("TLC", "Print") => position == 1,
        ("TLC", "Assert") | ("TLCExt", "AssertError" | "TLCCache") | ("SVG", "NodesOfDirectedMultiGraph") => {
            position == 0
        }
        ("Randomization", "RandomSetOfSubsets" | "TestRandomSetOfSubsets") => position != 1,
        ("VectorClocks", "CausalOrder") => position < 2,
        ("TLC", "PrintT" | "TLCGet" | "TLCSet")
        | ("TLCExt", "TLCGetOrDefault" | "TLCGetAndSet" | "ToTrace" | "TLCDefer" | "TLCFP" | "TLCEvalDefinition")
        | ("Json", "JsonSerialize" | "JsonDeserialize" | "ndJsonSerialize" | "ndJsonDeserialize")
        | ("CSV", "CSVWrite" | "CSVWriteRecord" | "CSVRead" | "CSVRecords")
        | ("IOUtils", "IOSerialize" | "IODeserialize" | "Serialize" | "Deserialize")
        | ("IOUtils", "IOExec" | "IOEnvExec" | "IOExecTemplate" | "IOEnvExecTemplate")
        | ("SVG", "SVGElemToString" | "NodeOfRingNetwork" | "SVGSerialize")
        | ("GraphViz", "DotDiGraph") => false,
        _ => true,
    }
}

/// Whether TLC lets the operator take `[a : S, b : T]` for the function `[a |-> S, b |-> T]`.
pub fn reads_record_sets(operator: &str) -> bool {
    operator == "IsInjective"
}
