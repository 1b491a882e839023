//! What the page asks and is told. `web/src/protocol.ts` has the same types.

use std::collections::BTreeMap;
use std::path::PathBuf;

use primed_view::scene::{Note, Place, Scene, Step};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct Request {
    pub task: Task,
    pub files: BTreeMap<String, String>,
    pub spec: PathBuf,
    pub config: Option<PathBuf>,
    pub main: Option<String>,
    pub init: Option<String>,
    pub step: Option<String>,
    pub invariants: Vec<String>,
    pub properties: Vec<String>,
    pub constants: Vec<(String, String)>,
    pub deadlock: Option<bool>,
    /// In bytes.
    pub memory: usize,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Task {
    /// The static checks of the model, and of the file that is being edited.
    Lint {
        file: PathBuf,
    },
    Check,
    /// Without a state, the choices are the initial states.
    Explore {
        from: Option<State>,
    },
}

/// The values of a state, as text that the page only hands back.
#[derive(Deserialize, Serialize)]
pub struct State(pub String);

#[derive(Serialize)]
pub struct Counts {
    distinct: u64,
    generated: u64,
    depth: u64,
    queue: u64,
}

impl From<primed_system::Counts> for Counts {
    fn from(primed_system::Counts { distinct, generated, depth, queue }: primed_system::Counts) -> Self {
        Self { distinct, generated, depth, queue }
    }
}

#[derive(Serialize)]
pub struct Choice {
    pub step: Step,
    pub state: State,
}

#[derive(Serialize)]
pub struct Disabled {
    pub action: String,
    pub guard: Option<Place>,
    pub why: String,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Message {
    Progress {
        counts: Counts,
    },
    Print {
        line: String,
    },
    Panic {
        message: String,
    },
    Linted {
        notes: Vec<Note>,
    },
    Checked {
        verdict: &'static str,
        headline: &'static str,
        name: Option<String>,
        summary: String,
        counts: Option<Counts>,
        scene: Box<Scene>,
        /// One for each step of the scene.
        states: Vec<State>,
    },
    Explored {
        choices: Vec<Choice>,
        /// How many more there are.
        unlisted: usize,
        disabled: Vec<Disabled>,
        /// The invariants that are false in the state.
        broken: Vec<String>,
        notes: Vec<Note>,
    },
}
