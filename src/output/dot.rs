//! A small state graph, for Graphviz.

use primed_engine::Graph;
use primed_model::Language;

/// For the inside of a quoted label, where Graphviz also reads entities.
pub fn escaped(text: &str) -> String {
    super::plain(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n")
}

pub fn graph(graph: &Graph, language: Language) -> String {
    let mut text = "digraph states {\n  node [shape=box, style=rounded, fontname=monospace];\n".to_owned();
    for (number, state) in graph.states.iter().enumerate() {
        let label: String =
            state.iter().map(|(name, value)| escaped(&format!("{name} = {}", value.text(language))) + "\\l").collect();
        let style = if number < graph.initial { ", style=\"rounded,filled\"" } else { "" };
        text += &format!("  {number} [label=\"{label}\"{style}];\n");
    }
    for (from, to, label) in &graph.edges {
        text += &format!("  {from} -> {to} [label=\"{}\"];\n", escaped(&label.text(language)));
    }
    text + "}\n"
}
