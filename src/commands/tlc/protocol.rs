//! The numbers by which tools know TLC's messages and results.

use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message {
    General = 1000,
    CommandLine = 1102,
    NestedExpressions = 2103,
    Assumption = 2104,
    InvariantInitially = 2107,
    PropertyInitially = 2108,
    Invariant = 2110,
    ActionProperty = 2112,
    Deadlock = 2114,
    Temporal = 2116,
    BehaviorSoFar = 2121,
    BackToState = 2122,
    Assertion = 2132,
    Starting = 2185,
    Finished = 2186,
    Searching = 2187,
    Simulating = 2188,
    ComputingInitial = 2189,
    Success = 2193,
    Depth = 2194,
    CheckpointStart = 2195,
    RecoveryStart = 2197,
    Statistics = 2199,
    Progress = 2200,
    CoverageStart = 2201,
    CoverageEnd = 2202,
    SimulationProgress = 2209,
    SimulationStatistics = 2210,
    LoneState = 2216,
    State = 2217,
    Stuttering = 2218,
    ParserEnd = 2219,
    ParserStart = 2220,
    Version = 2262,
    Counterexample = 2264,
    Postcondition = 2404,
    ActionCoverage = 2772,
    Parsing = 3002,
    Configuration = 5002,
}

pub const OUT_OF_MEMORY: RangeInclusive<u16> = 1001..=1003;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Plain = 0,
    Error = 1,
    Bug = 2,
    Warning = 3,
    State = 4,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failure = 1,
    Assumption = 10,
    Deadlock = 11,
    Safety = 12,
    Liveness = 13,
    Assertion = 14,
    Evaluation = 75,
    Spec = 150,
    Config = 151,
    TooLarge = 152,
    System = 153,
}

const START: &str = "@!@!@STARTMSG ";
const END: &str = "@!@!@ENDMSG ";

/// A message as `-tool` prints it.
pub fn framed(message: Message, class: Class, text: &str) -> String {
    let (number, class) = (message as u16, class as u8);
    format!("{START}{number}:{class} @!@!@\n{text}\n{END}{number} @!@!@")
}

/// The number and class of the message that this line opens.
pub fn opening(line: &str) -> Option<(u16, u8)> {
    let (number, class) = line.strip_prefix(START)?.split(' ').next()?.split_once(':')?;
    Some((number.parse().ok()?, class.parse().ok()?))
}

pub fn is_closing(line: &str) -> bool {
    line.starts_with(END)
}
